// What the inbox has delivered from one source chain, as a chain's state holds it.
import type { ConsumedLog, LogRef } from '../block-producer/app-port';
import { RESERVED_PREFIX } from '../system/reserved';

export const INBOX_PREFIX = `${RESERVED_PREFIX}inbox/`;

export type LogPlace = Omit<LogRef, 'chain'>;

/** Null matches any. */
export interface LogFilterRule {
  readonly address: string | null;
  readonly topic: string | null;
  readonly fromBlock: number;
}

/**
 * Every log that matches the filter and lies before `next` has been delivered. A filter that leaves the config keeps
 * its cursor, so that no wider filter delivers its logs again.
 */
export interface Cursor extends LogFilterRule {
  readonly next: LogPlace;
  readonly active: boolean;
}

export const isBefore = (a: LogPlace, b: LogPlace): boolean =>
  (a.block - b.block || a.logIndex - b.logIndex) < 0;

export const placeAfter = ({ block, logIndex }: LogPlace): LogPlace => ({ block, logIndex: logIndex + 1 });

const isSame = (a: LogFilterRule, b: LogFilterRule): boolean =>
  a.address === b.address && a.topic === b.topic && a.fromBlock === b.fromBlock;

function matches({ address, topic, fromBlock }: LogFilterRule, log: LogPlace & ConsumedLog): boolean {
  if (log.block < fromBlock) return false;
  if ('topic' in log) return topic === null || topic === log.topic;
  return (address === null || address === log.origin) && (topic === null || topic === log.topics[0]);
}

/** Whether this log is wanted, and has not been delivered. */
export function isDue(cursors: readonly Cursor[], log: LogPlace & ConsumedLog): boolean {
  const matching = cursors.filter((cursor) => matches(cursor, log));
  return matching.some(({ active }) => active) && !matching.some(({ next }) => isBefore(log, next));
}

/** No log before this place is due. Null if none is wanted at all. */
export function firstUnread(cursors: readonly Cursor[]): LogPlace | null {
  const places = cursors.filter(({ active }) => active).map(({ next }) => next);
  return places.reduce<LogPlace | null>(
    (first, each) => (first && isBefore(first, each) ? first : each),
    null,
  );
}

/** Once nothing up to and with this log is due any more. */
export function movedPast(cursors: readonly Cursor[], log: LogPlace): Cursor[] {
  const next = placeAfter(log);
  return cursors.map((cursor) =>
    cursor.active && isBefore(cursor.next, next) ? { ...cursor, next } : cursor,
  );
}

export function subscribed(cursors: readonly Cursor[], filters: readonly LogFilterRule[]): Cursor[] {
  const all = cursors.map((cursor) => ({ ...cursor, active: filters.some((each) => isSame(each, cursor)) }));
  for (const { address, topic, fromBlock } of filters) {
    const added = { address, topic, fromBlock, next: { block: fromBlock, logIndex: 0 }, active: true };
    if (!all.some((cursor) => isSame(cursor, added))) all.push(added);
  }
  return all;
}

export function isSubscribed(cursors: readonly Cursor[], filters: readonly LogFilterRule[]): boolean {
  return subscribed(cursors, filters).every(({ active }, at) => active === cursors[at]?.active);
}
