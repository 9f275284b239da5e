export type LogLevel = 'debug' | 'info' | 'warn' | 'error' | 'silent';

export type Logger = Readonly<
  Record<Exclude<LogLevel, 'silent'>, (message: string, fields?: Readonly<Record<string, unknown>>) => void>
>;
