import { hash } from 'node:crypto';
import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { BODY_BYTES } from './load';
import { makeDirectory, removeDirectory } from './processes';
import { median, millis, perSecond } from './report';

/** What no sequencer on this machine can beat. */
export function describeMachine(): string {
  const body = Buffer.alloc(BODY_BYTES);
  return (
    `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}. ` +
    `One append and fsync: ${millis(syncMs(body))}. SHA-256 of ${BODY_BYTES} bytes: ${perSecond(hashRate(body))}.`
  );
}

function syncMs(body: Buffer): number {
  const directory = makeDirectory();
  const file = openSync(join(directory, 'log'), 'a');
  const samples = Array.from({ length: 500 }, () => {
    const began = performance.now();
    writeSync(file, body);
    fdatasyncSync(file);
    return performance.now() - began;
  });
  closeSync(file);
  removeDirectory(directory);
  return median(samples);
}

function hashRate(body: Buffer): number {
  const count = 500_000;
  const began = performance.now();
  for (let i = 0; i < count; i++) hash('sha256', body, 'binary');
  return (count * 1000) / (performance.now() - began);
}
