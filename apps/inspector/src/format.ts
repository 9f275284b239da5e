export const count = (value: number): string => Math.round(value).toLocaleString('en-US');

export const counted = (value: number, one: string, many = `${one}s`): string =>
  `${count(value)} ${value === 1 ? one : many}`;

const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

export function compact(value: number): string {
  if (value >= 1000) return COMPACT.format(value).replace('K', 'k');
  return String(value < 10 ? Math.round(value * 10) / 10 : Math.round(value));
}

export function bytes(size: number): string {
  if (size < 1024) return `${size} B`;
  const power = Math.min(3, Math.floor(Math.log2(size) / 10));
  return `${(size / 1024 ** power).toFixed(1)} ${'KMG'[power - 1]}iB`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${compact(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 0)} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${count(ms / 3_600_000)} h` : `${count(ms / 86_400_000)} days`;
}

const CLOCK = new Intl.DateTimeFormat('en-GB', {
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  fractionalSecondDigits: 3,
});

const DAY = new Intl.DateTimeFormat('sv');
/** An app may set a timer for later than this, which no `Date` can hold. */
const LAST_TIME = 8.64e15;

/** In the viewer's time zone. */
export const clock = (time: number): string => CLOCK.format(time);
export const dateAndClock = (time: number): string =>
  time > LAST_TIME ? `${count(time)} ms` : `${DAY.format(time)} ${clock(time)}`;
/** The clock for a time of today, and otherwise the day. */
export const clockOrDay = (time: number): string =>
  DAY.format(time) === DAY.format(Date.now()) ? clock(time) : DAY.format(time);

/** A half-open range, by its first and last members. */
export function span({ start, end }: { readonly start: number; readonly end: number }): string {
  if (end - start > 1) return `${count(start)}–${count(end - 1)}`;
  return end === start ? 'none' : count(start);
}

export const shortHash = (hash: string): string => `${hash.slice(0, 8)}…${hash.slice(-4)}`;

/** The node's messages begin in lowercase, and most have no full stop. */
export const sentence = (text: string): string =>
  text.replace(/^\p{Ll}(?=\p{Ll}* )/u, (first) => first.toUpperCase()).replace(/(?<![.?!])$/, '.');
