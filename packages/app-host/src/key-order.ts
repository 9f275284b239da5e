import type { StateRange, StateWrite } from '@pawl/actors';

/** Orders keys as their UTF-8 bytes do, where `<` would put an emoji before U+FFFD. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++)
    if (a.charCodeAt(at) !== b.charCodeAt(at)) return (a.codePointAt(at) ?? 0) - (b.codePointAt(at) ?? 0);
  return a.length - b.length;
}

export function inListingOrder({ reverse }: StateRange): (a: StateWrite, b: StateWrite) => number {
  return reverse ? ([a], [b]) => compareKeys(b, a) : ([a], [b]) => compareKeys(a, b);
}

export function isInRange(key: string, { prefix, after, reverse }: StateRange): boolean {
  if (!key.startsWith(prefix)) return false;
  return after === null || (reverse ? compareKeys(key, after) < 0 : compareKeys(key, after) > 0);
}
