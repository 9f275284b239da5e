import type { Write } from '@pawl/actors';
import type { ConsumedLog, LogRef } from './define-app';

export interface StateRange {
  readonly prefix: string;
  /** Exclusive, in the direction of the listing. */
  readonly after: string | null;
  readonly limit: number;
  readonly reverse: boolean;
}

export interface StatePage {
  /** At least one, if `more`. A page may be cut short by bytes. */
  readonly entries: readonly Write[];
  readonly more: boolean;
}

export type LogLookup = ConsumedLog | 'not_yet' | 'no_such_log';

/** What an app reads. It shows every run before the current one. A rejection stalls and never reverts. */
export interface AppStorage {
  /** The value's JSON, which is `null` for an absent key. */
  get(key: string): Promise<string>;
  list(range: StateRange): Promise<StatePage>;
  readLog(ref: LogRef): Promise<LogLookup>;
}

/** Orders keys as their UTF-8 bytes do, where `<` would put an emoji before U+FFFD. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++)
    if (a.charCodeAt(at) !== b.charCodeAt(at)) return (a.codePointAt(at) ?? 0) - (b.codePointAt(at) ?? 0);
  return a.length - b.length;
}

export function inListingOrder({ reverse }: StateRange): (a: Write, b: Write) => number {
  return reverse ? ([a], [b]) => compareKeys(b, a) : ([a], [b]) => compareKeys(a, b);
}

export function isInRange(key: string, { prefix, after, reverse }: StateRange): boolean {
  if (!key.startsWith(prefix)) return false;
  return after === null || (reverse ? compareKeys(key, after) < 0 : compareKeys(key, after) > 0);
}
