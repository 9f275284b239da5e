// Timers in a chain's state. Each has a record under its own key, and a place in a queue that sorts by time.
import type { Json } from '@pawl/protocol';
import type { KeySpan } from '../block-producer/app-state';
import { RESERVED_PREFIX } from '../system/reserved';

export const TIMER_PREFIX = `${RESERVED_PREFIX}timer/`;
export const QUEUE_PREFIX = `${RESERVED_PREFIX}due/`;
/** The value of a key in the queue. */
export const QUEUED = 'true';

const DIGITS = String(Number.MAX_SAFE_INTEGER).length;
/** The length of a queue's key up to the timer's own key. */
export const POSITION_LENGTH = QUEUE_PREFIX.length + 2 * (DIGITS + 1);

export interface TimerSetting {
  readonly at: number;
  /** The index of the transaction that set it. For `genesis` and `migrate`, the index at which their block starts. */
  readonly setting: number;
}

export interface StoredTimer extends TimerSetting {
  readonly data: Json;
}

export interface QueuedTimer extends TimerSetting {
  readonly key: string;
}

const padded = (count: number): string => String(count).padStart(DIGITS, '0');

export function queueKeyOf({ at, setting, key }: QueuedTimer): string {
  return `${QUEUE_PREFIX}${padded(at)}/${padded(setting)}/${key}`;
}

export function parseQueueKey(queueKey: string): QueuedTimer {
  const [at, setting] = queueKey.slice(QUEUE_PREFIX.length, POSITION_LENGTH).split('/');
  return { at: Number(at), setting: Number(setting), key: queueKey.slice(POSITION_LENGTH) };
}

/** The queue from a key on, as far as its timers are due at this time. */
export function dueSpan(start: string, time: number): KeySpan {
  return { start, end: QUEUE_PREFIX + padded(time + 1) };
}
