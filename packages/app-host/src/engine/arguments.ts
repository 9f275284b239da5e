/** Checks of what an app passes to `ctx`. Each failure is thrown at the app. */
import type { LogRef, StateRange } from '@pawl/actors';
import { canonicalJson } from '@pawl/protocol';
import { kindOf } from '../loading/app-shape';
import type { ListOptions } from '../define-app';
import { MAX_KEY_BYTES, MAX_LIST_LIMIT, MAX_VALUE_DEPTH } from '../limits';
import { reasonOf } from './reason';

export function checkText(what: string, text: unknown): string {
  if (typeof text !== 'string') throw new TypeError(`${what} must be a string, but is ${kindOf(text)}`);
  if (text.length > MAX_KEY_BYTES / 3 && Buffer.byteLength(text) > MAX_KEY_BYTES)
    throw new RangeError(`${what} may have ${MAX_KEY_BYTES} bytes, but has ${Buffer.byteLength(text)}`);
  if (!text.isWellFormed()) throw new TypeError(`${what} has a lone surrogate, which UTF-8 cannot hold`);
  return text;
}

export function checkKey(key: unknown): string {
  if (key === '') throw new TypeError('A key must not be empty');
  return checkText('A key', key);
}

export function checkCount(what: string, count: unknown): number {
  if (typeof count === 'number' && Number.isSafeInteger(count) && count >= 0) return count;
  const found = typeof count === 'number' ? count : kindOf(count);
  throw new RangeError(`${what} must be a whole number, 0 or more, but is ${found}`);
}

/** A fraction is rounded up, so that no timer runs early. */
export function checkTime(time: unknown): number {
  if (typeof time === 'number' && time >= 0 && time <= Number.MAX_SAFE_INTEGER) return Math.ceil(time);
  const found = typeof time === 'number' ? time : kindOf(time);
  throw new RangeError(
    `A timer's time must be a number of Unix milliseconds from 0 to 2^53, but is ${found}`,
  );
}

export function checkRange(prefix: unknown, { after, limit = 100, reverse }: ListOptions): StateRange {
  if (checkCount('The limit', limit) > MAX_LIST_LIMIT)
    throw new RangeError(`The limit may be ${MAX_LIST_LIMIT} at most; continue with "after"`);
  return {
    prefix: checkText('A prefix', prefix),
    after: (after ?? null) === null ? null : checkText('"after"', after),
    limit,
    reverse: Boolean(reverse),
  };
}

export function checkLogRef(ref: Partial<LogRef> | undefined): LogRef {
  return {
    chain: checkText('"chain"', ref?.chain),
    block: checkCount('"block"', ref?.block),
    logIndex: checkCount('"logIndex"', ref?.logIndex),
  };
}

export function jsonText(what: string, value: unknown, fate: 'stored' | 'sent' = 'stored'): string {
  try {
    return canonicalJson(value, MAX_VALUE_DEPTH);
  } catch (error) {
    throw new TypeError(`${what} cannot be ${fate}: ${reasonOf(error)}`, { cause: error });
  }
}
