import type { States } from '@pawl/runtime';
import type { Core } from '../core';
import { trackedIn } from '../head-tracker/model';
import type { LogFilterRule } from './cursors';

/** One line of a chain's `inbox`. */
export interface InboxEntry extends Omit<LogFilterRule, 'fromBlock'> {
  readonly chain: string;
  readonly fromBlock: number | null;
}

/** What the entries ask of one source chain, with their defaults. A text says why that cannot be had. */
export function filtersFor(
  config: Core['config'],
  states: States,
  source: string,
  entries: readonly InboxEntry[],
): LogFilterRule[] | string {
  const own = entries.filter(({ chain }) => chain === source);
  const isFollowed = Object.hasOwn(config.follow, source);
  const first = isFollowed ? trackedIn(states, source)?.followed?.anchor : 0;
  if (first === undefined) return own.length === 0 ? [] : `it waits for the first block of "${source}"`;
  const filters = own.map(({ address, topic, fromBlock }) => ({
    address: address?.toLowerCase() ?? null,
    topic: isFollowed ? (topic?.toLowerCase() ?? null) : topic,
    fromBlock: fromBlock ?? first,
  }));
  return filters.map(({ fromBlock }) => precedesAnchor(source, fromBlock, first)).find(Boolean) ?? filters;
}

/** The complaint, or null. */
export function precedesAnchor(source: string, fromBlock: number, anchor: number): string | null {
  if (fromBlock >= anchor) return null;
  return `fromBlock is ${fromBlock}, and "${source}" is followed only from block ${anchor}`;
}
