import { DELETED, type KeySpan, type StateRange, type StateWrite } from '@pawl/actors';
import { MAX_KEY_BYTES } from '../limits';

/** Sorts after every key, since no key is this long. */
const AFTER_ALL = '\u{10ffff}'.repeat(MAX_KEY_BYTES / 4 + 1);
const LAST_BEFORE_SURROGATES = 0xd7ff;

export const ALL_KEYS: KeySpan = { start: '', end: AFTER_ALL };

/** Orders keys as their UTF-8 bytes do, where `<` would put an emoji before U+FFFD. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++)
    if (a.charCodeAt(at) !== b.charCodeAt(at)) return (a.codePointAt(at) ?? 0) - (b.codePointAt(at) ?? 0);
  return a.length - b.length;
}

const HIGH_UNIT = /[\ud800-\uffff]/;

/** Whether `<` orders every other key against this one as `compareKeys` does. It is much quicker. */
export const ordersNatively = (key: string): boolean => !HIGH_UNIT.test(key);

export const lowerKey = (a: string, b: string): string => (compareKeys(a, b) <= 0 ? a : b);
export const higherKey = (a: string, b: string): string => (compareKeys(a, b) >= 0 ? a : b);

/** The key that directly follows this one. */
export const keyAfter = (key: string): string => `${key}\0`;

export const isEmpty = ({ start, end }: KeySpan): boolean => compareKeys(start, end) >= 0;

export function isInSpan(key: string, { start, end }: KeySpan): boolean {
  return compareKeys(key, start) >= 0 && compareKeys(key, end) < 0;
}

/** The keys that a listing may give. */
export function spanOf({ prefix, after, reverse }: StateRange): KeySpan {
  const last = prefix.charCodeAt(prefix.length - 1);
  const end =
    last < LAST_BEFORE_SURROGATES ? prefix.slice(0, -1) + String.fromCharCode(last + 1) : prefix + AFTER_ALL;
  if (after === null) return { start: prefix, end };
  return reverse
    ? { start: prefix, end: lowerKey(after, end) }
    : { start: higherKey(keyAfter(after), prefix), end };
}

/** A span's entries, in the order of a listing, once these later writes are applied to them in turn. */
export function withWrites(
  entries: readonly StateWrite[],
  layers: readonly Iterable<StateWrite>[],
  span: KeySpan,
  reverse: boolean,
): readonly StateWrite[] {
  const later: StateWrite[] = [];
  for (const writes of layers) for (const write of writes) if (isInSpan(write[0], span)) later.push(write);
  if (later.length === 0) return entries;
  const direction = reverse ? -1 : 1;
  return [...new Map(entries.concat(later))]
    .filter(([, json]) => json !== DELETED)
    .sort(([a], [b]) => direction * compareKeys(a, b));
}

/** What a page of a scan has gone through, and what it has left. Without `more`, it has left nothing. */
export function splitAtPage(
  { start, end, reverse }: KeySpan & { readonly reverse: boolean },
  { entries, more }: { readonly entries: readonly StateWrite[]; readonly more: boolean },
): { readonly read: KeySpan; readonly rest: KeySpan } {
  const last = more ? entries.at(-1)?.[0] : undefined;
  if (last === undefined) return { read: { start, end }, rest: { start: end, end } };
  const cut = reverse ? last : keyAfter(last);
  const [low, high] = [
    { start, end: cut },
    { start: cut, end },
  ];
  return reverse ? { read: high, rest: low } : { read: low, rest: high };
}
