import { scanEvmLogs, scanLogs, trackedIn } from '@pawl/actors';
import { PawlError, type LogEntry, type LogPage } from '@pawl/protocol';
import type { LogFilter } from '../api';
import type { Core } from '../core';
import { pageLimit, requireCount } from './arguments';
import { lastSealed } from './blocks';

/** A page ends with the block in which it has looked at this much, whether or not anything matched. */
const MAX_SCAN = { logs: 20_000, characters: 4 * 1024 * 1024 };

/** A page holds whole blocks, so it passes its limit only where its first block alone does. */
export async function readLogPage(
  { log, config }: Core,
  chain: string,
  filter: LogFilter = {},
): Promise<LogPage> {
  const from = requireCount('from', filter.from ?? 0);
  const to = filter.to === undefined ? Infinity : requireCount('to', filter.to);
  const limit = pageLimit(filter.limit);
  const isFollowed = Object.hasOwn(config.follow, chain);
  const matches = isFollowed ? evmMatcher(filter) : sequencedMatcher(filter);

  return log.read(async (view, states) => {
    const tracked = trackedIn(states, chain);
    const start = Math.max(from, tracked?.followed?.anchor ?? 0);
    const end = Math.min(
      to,
      (isFollowed ? (tracked?.local.unsafe.number ?? -1) : lastSealed(states, chain)) + 1,
    );
    if (start >= end) return { logs: [], next: Math.max(from, end) };
    return takePage((isFollowed ? scanEvmLogs : scanLogs)(view, chain, start, end), matches, limit, end);
  });
}

async function takePage(
  entries: AsyncIterable<LogEntry>,
  matches: (log: LogEntry) => boolean,
  limit: number,
  end: number,
): Promise<LogPage> {
  const logs: LogEntry[] = [];
  const scanned = { logs: 0, characters: 0 };
  let block = { number: -1, startsAt: 0 };
  for await (const entry of entries) {
    if (entry.block !== block.number) {
      const full =
        logs.length >= limit || scanned.logs >= MAX_SCAN.logs || scanned.characters >= MAX_SCAN.characters;
      if (full) return { logs, next: entry.block };
      block = { number: entry.block, startsAt: logs.length };
    }
    scanned.logs++;
    scanned.characters += JSON.stringify(entry.data).length;
    if (matches(entry)) logs.push(entry);
    if (logs.length > limit && block.startsAt > 0)
      return { logs: logs.slice(0, block.startsAt), next: block.number };
  }
  return { logs, next: end };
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
