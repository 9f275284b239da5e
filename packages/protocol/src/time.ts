// Times as people give them. `Date.parse` would take 30 February, and read a time with no zone in the machine's own.
import { isCount } from './encoding';
import { PawlError } from './errors';

const DATE = /^(\d{4}-\d\d)(-\d\d)?$/;
const DATE_AND_TIME =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?:(:\d\d)(?:[.,](\d+))?)? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;

/** The last that a `Date` can hold. */
const MAX_MS = 8.64e15;

export const isTime = (value: unknown): value is number => isCount(value) && value <= MAX_MS;

export const isoTime = (ms: number): string => new Date(ms).toISOString();

/** As Unix milliseconds this is in 1973, so a smaller number is most likely seconds, or a year. */
const LEAST_LIKELY_MS = 1e11;

export const timeInQuery = (ms: number): string => (ms < LEAST_LIKELY_MS ? isoTime(ms) : `${ms}`);

/** Reads what `timeInQuery` writes, and any text that `unixMs` takes. */
export function parseTimeInQuery(text: string): number {
  // A query reads the + of an offset as a space.
  if (!/^\d+$/.test(text)) return unixMs(text.replace(/([T ]\d\d:[\d:.,]+) (?=\d)/, '$1+'));
  const ms = Number(text);
  if (ms > 0 && ms < LEAST_LIKELY_MS)
    throw invalid(text, 'is too small for Unix milliseconds; a date is written 2026-03-01');
  return unixMs(ms);
}

/** Text is an ISO 8601 time with its zone, or a day or a month, which stands for its first moment in UTC. */
export function unixMs(time: Date | number | string): number {
  const ms = typeof time === 'string' ? parseTime(time.trim()) : time?.valueOf();
  if (!Number.isInteger(ms) || ms > MAX_MS)
    throw new PawlError('invalid', 'a time is a valid Date, whole Unix milliseconds, or ISO 8601 text');
  // Nothing is signed before 1970, so all earlier times mean the same.
  return Math.max(0, ms);
}

function parseTime(text: string): number {
  const [, month, day = '-01'] = DATE.exec(text) ?? [];
  if (month) return momentOf(`${month}${day}T00:00:00`, 'Z', text);

  const [, date, minute, second = ':00', fraction = '', zone] = DATE_AND_TIME.exec(text) ?? [];
  if (!date) throw invalid(text, 'is not written like 2026-03-01 or 2026-03-01T09:30:00Z');
  if (!zone) throw invalid(text, 'has no time zone; add Z for UTC, or an offset such as +01:00');
  // Signed times are whole milliseconds, so rounding up keeps each on its side of this one.
  const ms = Number(fraction.slice(0, 3).padEnd(3, '0')) + (/[1-9]/.test(fraction.slice(3)) ? 1 : 0);
  const offset = zone.length === 1 ? 'Z' : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
  return momentOf(`${date}T${minute}${second}`, offset, text) + ms;
}

function momentOf(local: string, offset: string, text: string): number {
  const ms = Date.parse(local + offset);
  if (Number.isNaN(ms) || !isoTime(Date.parse(`${local}Z`)).startsWith(local))
    throw invalid(text, 'does not exist');
  return ms;
}

function invalid(text: string, problem: string): PawlError {
  return new PawlError('invalid', `${JSON.stringify(text.slice(0, 50))} ${problem}`);
}
