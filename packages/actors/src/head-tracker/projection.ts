// What is kept of followed chains. Nothing reads their events again, so those can be archived.
import { HASH_BYTES, isCount, type FollowedLogEntry } from '@pawl/protocol';
import { defineTable, NUMBER_BYTES, pack, readNumber, type Reader, type Write } from '@pawl/runtime';
import { missingRow } from '../missing-row';
import { isEmptyHeight } from './empty-heights';
import type { EvmBlock, EvmLog, HeadTrackerEvent } from './events';
import { isExecutingMessage } from './executing-message';
import type { TrackedChain } from './model';

const headers = defineTable('f', 'Number → hash, parent and timestamp');
const logs = defineTable('g', 'Block and log index → origin, the count of topics, topics and data');
const executing = defineTable(
  'm',
  'Number → an `ExecutingBlock` as JSON, for a block with executing messages, until it is cross-finalized',
);
export const TABLES = [headers, logs, executing];

const ADDRESS_BYTES = 20;
/** A range delete slows RocksDB's reads until it is compacted, so one clears this many blocks. */
const SWEEP_EVERY = 1024;

export type StoredHeader = Omit<EvmBlock, 'logs'>;

export interface ExecutingBlock {
  readonly number: number;
  readonly timestamp: number;
  readonly logs: readonly (EvmLog & { readonly logIndex: number })[];
}

export function projectFollowed(event: HeadTrackerEvent, before: TrackedChain | null): Write[] {
  const { chain } = event;
  switch (event.type) {
    case 'HeadsStarted':
      return [];
    case 'ChainAnchored':
    case 'SourceFetched':
      return projectBlock(chain, event.block);
    case 'BlockObserved':
      return [...projectBlock(chain, event.block), ...projectMessages(chain, event.block)];
    case 'ChainRewound':
      return [headers, logs, executing].map((table) => ({
        kind: 'deleteRange',
        ...table.from(chain, event.to.number + 1),
      }));
    case 'HeadsMoved':
      return before?.followed && event.cross.finalized
        ? sweepMessages(chain, before.cross.finalized.number, event.cross.finalized.number)
        : [];
  }
}

function projectBlock(chain: string, block: EvmBlock): Write[] {
  return [
    headers.put(chain, [block.number], pack(bytesOf(block.hash), bytesOf(block.parent), block.timestamp)),
    ...block.logs.map(({ origin, topics, data }, logIndex) =>
      logs.put(
        chain,
        [block.number, logIndex],
        pack(bytesOf(origin), Uint8Array.of(topics.length), ...topics.map(bytesOf), bytesOf(data)),
      ),
    ),
  ];
}

function projectMessages(chain: string, block: EvmBlock): Write[] {
  const { number, timestamp } = block;
  const found = block.logs.flatMap((log, logIndex) =>
    isExecutingMessage(log) ? [{ logIndex, origin: log.origin, topics: log.topics, data: log.data }] : [],
  );
  const row: ExecutingBlock = { number, timestamp, logs: found };
  return found.length > 0 ? [executing.put(chain, [number], Buffer.from(JSON.stringify(row)))] : [];
}

function sweepMessages(chain: string, wasFinalized: number, isFinalized: number): Write[] {
  const from = wasFinalized - (wasFinalized % SWEEP_EVERY);
  const to = isFinalized - (isFinalized % SWEEP_EVERY);
  return from < to
    ? [{ kind: 'deleteRange', start: executing.key(chain, from), end: executing.key(chain, to) }]
    : [];
}

/** Null for a block past the tip, and for one before the anchor that nothing has asked for. */
export async function readEvmHeader(
  reader: Reader,
  chain: string,
  number: number,
): Promise<StoredHeader | null> {
  const [value] = await reader.getMany([headers.key(chain, number)]);
  return value ? decodeHeader(number, value) : null;
}

/** For a height between the anchor and the tip, each of which has a row. */
export async function requireEvmHeader(reader: Reader, chain: string, number: number): Promise<StoredHeader> {
  const header = await readEvmHeader(reader, chain, number);
  if (!header) throw missingRow(chain, `block ${number}`);
  return header;
}

/** For a height between the anchor and the tip: its block, or the last one before it if it is empty. */
export async function lastEvmBlockUpTo(reader: Reader, chain: string, number: number): Promise<StoredHeader> {
  for (; ; number--) {
    const header = await requireEvmHeader(reader, chain, number);
    if (!isEmptyHeight(header)) return header;
  }
}

/** For a height before the anchor: the first row from there on, which is the anchor's at the latest. */
export async function firstEvmHeaderFrom(
  reader: Reader,
  chain: string,
  number: number,
  anchor: number,
): Promise<StoredHeader> {
  const range = { start: headers.key(chain, number), end: headers.key(chain, anchor + 1) };
  for await (const { key, value } of reader.scan(range)) return decodeHeader(readNumber(key), value);
  throw missingRow(chain, `block ${anchor}`);
}

/** For a block that is stored. Null if its logs end before this index. */
export async function readEvmLog(
  reader: Reader,
  chain: string,
  block: number,
  logIndex: number,
): Promise<EvmLog | null> {
  if (!isCount(logIndex)) return null;
  const [value] = await reader.getMany([logs.key(chain, block, logIndex)]);
  if (value) return decodeLog(value);
  // If the block has a later log, the scan reports this one as lost.
  for await (const log of scanEvmLogs(reader, chain, { block, logIndex }, block + 1)) return log;
  return null;
}

/** The logs from `from` up to, and without, block `to`. */
export async function* scanEvmLogs(
  reader: Reader,
  chain: string,
  from: Pick<FollowedLogEntry, 'block' | 'logIndex'>,
  to: number,
): AsyncGenerator<FollowedLogEntry, void> {
  const range = { start: logs.key(chain, from.block, from.logIndex), end: logs.key(chain, to) };
  let next = from;
  for await (const { key, value } of reader.scan(range, { readAhead: 64 })) {
    const [block, logIndex] = [readNumber(key, key.length - 2 * NUMBER_BYTES), readNumber(key)];
    const expected = block === next.block ? next.logIndex : 0;
    if (logIndex !== expected) throw missingRow(chain, `log ${expected} of block ${block}`);
    next = { block, logIndex: logIndex + 1 };
    yield { block, logIndex, ...decodeLog(value) };
  }
}

/** The blocks with executing messages from `from` up to, and without, `to`. */
export async function* scanExecuting(
  reader: Reader,
  chain: string,
  from: number,
  to: number,
): AsyncGenerator<ExecutingBlock, void> {
  const range = { start: executing.key(chain, from), end: executing.key(chain, to) };
  for await (const { value } of reader.scan(range, { readAhead: 16 }))
    yield JSON.parse(value.toString()) as ExecutingBlock;
}

function decodeHeader(number: number, value: Buffer): StoredHeader {
  return {
    number,
    hash: hexAt(value, 0, HASH_BYTES),
    parent: hexAt(value, HASH_BYTES, HASH_BYTES),
    timestamp: readNumber(value),
  };
}

function decodeLog(value: Buffer): EvmLog {
  const topicsAt = ADDRESS_BYTES + 1;
  const topics = Array.from({ length: value.readUInt8(ADDRESS_BYTES) }, (_, i) =>
    hexAt(value, topicsAt + i * HASH_BYTES, HASH_BYTES),
  );
  return {
    origin: hexAt(value, 0, ADDRESS_BYTES),
    topics,
    data: hexAt(value, topicsAt + topics.length * HASH_BYTES, value.length),
  };
}

function bytesOf(hex: string): Buffer {
  return Buffer.from(hex.slice(2), 'hex');
}

function hexAt(bytes: Buffer, at: number, length: number): string {
  return `0x${bytes.toString('hex', at, at + length)}`;
}
