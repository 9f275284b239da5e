// The range that someone asks for, and the range that an export proves.
import { isCount } from '../encoding';
import { PawlError } from '../errors';
import { isoTime, unixMs } from '../time';

/** A number is an index. A `Date` or ISO 8601 text is a time, and a transaction's time is when its batch was signed. */
export interface ExportRange {
  readonly from?: number | Date | string;
  /** The first index or moment that is left out. */
  readonly to?: number | Date | string;
}

export type Bound = { readonly index: number } | { readonly time: number };

export interface Bounds {
  readonly from: Bound | undefined;
  readonly to: Bound | undefined;
}

/** What an export proves. Times are Unix milliseconds. */
export interface ExportReport {
  readonly origin: string;
  /** It holds the transactions from `start` up to, and without, `end`. */
  readonly start: number;
  readonly end: number;
  /** When the first and the last of them were signed. Null if it holds none. */
  readonly firstTime: number | null;
  readonly lastTime: number | null;
  /** It holds every transaction that was signed after `completeAfter` and before `completeBefore`. Null is the chain's beginning. */
  readonly completeAfter: number | null;
  readonly completeBefore: number;
  /** The signed note of a tree that holds them all. */
  readonly checkpoint: string;
}

export function parseRange(range: ExportRange): Bounds {
  const [from, to] = [parseBound('from', range.from), parseBound('to', range.to)];
  if (from && to && 'index' in from === 'index' in to && valueOf(from) > valueOf(to))
    throw backwards(from, to);
  return { from, to };
}

export function backwards(from: Bound, to: Bound): PawlError {
  return new PawlError(
    'invalid',
    `the range starts at ${describeBound(from)}, which is after its end, ${describeBound(to)}`,
  );
}

export function describeBound(bound: Bound): string {
  return 'index' in bound ? `index ${bound.index}` : isoTime(bound.time);
}

/** Why the export does not start exactly there, or undefined if it does. */
export function wrongStart(
  { start, firstTime, completeAfter }: ExportReport,
  from: Bound,
): string | undefined {
  if ('index' in from) return start === from.index ? undefined : `it starts at index ${start}`;
  if (completeAfter !== null && completeAfter >= from.time)
    return `it leaves out transaction ${start - 1}, which was signed at ${isoTime(completeAfter)}`;
  if (firstTime !== null && firstTime < from.time)
    return `it also holds transaction ${start}, which was signed at ${isoTime(firstTime)}`;
  return undefined;
}

/** Why the export does not end exactly there, or undefined if it does. */
export function wrongEnd({ end, lastTime, completeBefore }: ExportReport, to: Bound): string | undefined {
  if ('index' in to) return end === to.index ? undefined : `it ends before index ${end}`;
  if (completeBefore < to.time) return `it may leave out what was signed from ${isoTime(completeBefore)} on`;
  if (lastTime !== null && lastTime >= to.time)
    return `it also holds transaction ${end - 1}, which was signed at ${isoTime(lastTime)}`;
  return undefined;
}

function parseBound(name: string, given: ExportRange['from']): Bound | undefined {
  if (given === undefined) return undefined;
  if (typeof given !== 'number') return { time: unixMs(given) };
  if (!isCount(given)) throw new PawlError('invalid', `${name} must be a time, or a whole number from 0`);
  return { index: given };
}

const valueOf = (bound: Bound): number => ('index' in bound ? bound.index : bound.time);
