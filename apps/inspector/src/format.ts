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
  return size < 1024 ** 2 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 1024 ** 2).toFixed(1)} MiB`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${compact(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 0)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${count(ms / 3_600_000)} h`;
}

const CLOCK = new Intl.DateTimeFormat('en-GB', {
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  fractionalSecondDigits: 3,
});

/** In the viewer's time zone. */
export const clock = (time: number): string => CLOCK.format(time);
export const dateAndClock = (time: number): string =>
  `${new Date(time).toLocaleDateString('sv')} ${clock(time)}`;

/** A half-open range, by its first and last members. */
export function span({ start, end }: { readonly start: number; readonly end: number }): string {
  if (end - start > 1) return `${count(start)}–${count(end - 1)}`;
  return end === start ? 'none' : count(start);
}

export const shortHash = (hash: string): string => `${hash.slice(0, 8)}…${hash.slice(-4)}`;
