import { isCount, PawlError, type LogEntry, type LogPage } from '@pawl/protocol';
import type { LogFilter } from '../api';
import { scanLogs } from '../block-producer/projection';
import { lastSealed } from '../block-producer/queries';
import type { Core } from '../core';
import { trackedIn } from '../head-tracker/model';
import { scanEvmLogs } from '../head-tracker/projection';
import { pageLimit, requireCount } from './arguments';

/** A page ends once it has looked at this much JSON, whether or not anything matched. */
const MAX_SCAN_BYTES = 4 * 1024 * 1024;

type Place = Pick<LogEntry, 'block' | 'logIndex'>;

export async function readLogPage(
  { log, config }: Core,
  chain: string,
  filter: LogFilter = {},
): Promise<LogPage> {
  const from = placeOf(filter.from ?? 0);
  const to = filter.to === undefined ? Infinity : requireCount('to', filter.to);
  const limit = pageLimit(filter.limit);
  const isFollowed = Object.hasOwn(config.follow, chain);
  const matches = isFollowed ? evmMatcher(filter) : sequencedMatcher(filter);

  return log.read(async (view, states) => {
    const tracked = trackedIn(states, chain);
    const anchor = tracked?.followed?.anchor ?? 0;
    const start = from.block < anchor ? { block: anchor, logIndex: 0 } : from;
    const tip = isFollowed ? (tracked?.local.unsafe.number ?? -1) : lastSealed(states, chain);
    const end = Math.min(to, tip + 1);
    if (start.block >= end) return { logs: [], next: from.block < end ? end : cursorOf(from) };
    return takePage((isFollowed ? scanEvmLogs : scanLogs)(view, chain, start, end), matches, limit, end);
  });
}

/** A page ends between two blocks, unless that would leave it empty. */
async function takePage(
  entries: AsyncIterable<LogEntry>,
  matches: (log: LogEntry) => boolean,
  limit: number,
  end: number,
): Promise<LogPage> {
  const logs: LogEntry[] = [];
  let scannedBytes = 0;
  for await (const entry of entries) {
    const isWanted = matches(entry);
    if (scannedBytes >= MAX_SCAN_BYTES || (isWanted && logs.length === limit)) {
      const ofEarlierBlocks = logs.filter(({ block }) => block < entry.block);
      return ofEarlierBlocks.length > 0
        ? { logs: ofEarlierBlocks, next: entry.block }
        : { logs, next: cursorOf(entry) };
    }
    scannedBytes += Buffer.byteLength(JSON.stringify(entry));
    if (isWanted) logs.push(entry);
  }
  return { logs, next: end };
}

function cursorOf({ block, logIndex }: Place): LogPage['next'] {
  return logIndex === 0 ? block : `${block}:${logIndex}`;
}

function placeOf(cursor: LogPage['next']): Place {
  const [, block, logIndex = 0] = /^(\d+)(?::(\d+))?$/.exec(String(cursor)) ?? [];
  const place = { block: Number(block), logIndex: Number(logIndex) };
  if (isCount(place.block) && isCount(place.logIndex)) return place;
  throw new PawlError('invalid', 'from must be a whole number of at least 0, or the `next` of a page');
}

function sequencedMatcher({ address, topic }: LogFilter): (log: LogEntry) => boolean {
  if (address !== undefined)
    throw new PawlError('invalid', 'address is for followed chains: the logs of this one have none');
  return (log) => topic === undefined || ('topic' in log && log.topic === topic);
}

function evmMatcher(filter: LogFilter): (log: LogEntry) => boolean {
  const address = hexOf('address', filter.address, 40);
  const topic = hexOf('topic', filter.topic, 64);
  return (log) =>
    'origin' in log &&
    (address === undefined || log.origin === address) &&
    (topic === undefined || log.topics[0] === topic);
}

function hexOf(name: string, value: string | undefined, digits: number): string | undefined {
  if (value === undefined || new RegExp(`^0x[0-9a-f]{${digits}}$`, 'i').test(value))
    return value?.toLowerCase();
  throw new PawlError('invalid', `${name} must be 0x and ${digits} hex digits`);
}
