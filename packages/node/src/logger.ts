import { printable } from '@pawl/protocol';
import type { Logger, LogLevel } from '@pawl/runtime';
import winston from 'winston';

const { combine, colorize, json, printf, timestamp } = winston.format;

const readable = combine(
  colorize(),
  timestamp({ format: 'HH:mm:ss.SSS' }),
  printf(({ timestamp: time, level, message, ...fields }) => {
    const pairs = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
    return `${String(time)} ${level} ${printable(String(message) + pairs.join(''))}`;
  }),
);

/** Logs to stderr: readable on a terminal, and a JSON object a line otherwise. */
export function createLogger(level: LogLevel = 'info'): Logger {
  return winston.createLogger({
    level,
    silent: level === 'silent',
    format: process.stderr.isTTY ? readable : combine(timestamp(), json()),
    transports: [new winston.transports.Stream({ stream: process.stderr })],
  });
}
