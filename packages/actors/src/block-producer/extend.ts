import { frameCount, parseFrames, sliceFrames, type BlockConfig } from '@pawl/protocol';
import type { Line } from '@pawl/runtime';
import type { SequencedRun, SequencedTxs } from '../sequencer/sequenced-run';
import { MAX_RUN_RESULT_BYTES, type AppPort, type PackedRun, type RunStop } from './app-port';
import { TxsExecuted } from './events';
import type { Pending } from './model';
import type { Part } from './parts';
import { outlineOf, parseAndKeep, parseWrites, writesOf } from './results';
import { bodyBytesOf, takeFitting, type Room } from './take-run';

/** A block closes at this many bytes of receipts and writes, which bounds the work of sealing or serving one. */
export const MAX_BLOCK_RESULT_BYTES = 16 * 1024 * 1024;
/** What the app gets at once. That is enough to hide the cost of a trip to its process and a commit. */
export const MAX_RUN = { txs: 2000, bytes: 2 * 1024 * 1024 };

export interface ExtendingPorts {
  readonly txs: SequencedTxs;
  /** The transactions from an index on that have been read ahead. */
  readonly upcoming?: (start: number) => PackedRun[];
  readonly app: AppPort | null;
  readonly config: BlockConfig;
  readonly turns: Line;
}

export interface Extension {
  /** Null if not even one transaction joined the block. */
  readonly executed: TxsExecuted | null;
  /** What that holds, after any writes of a setup hook. */
  readonly part: Part;
  readonly stop: RunStop;
}

export function isFull(block: Pending, { maxTxs, maxBytes, maxGas }: BlockConfig): boolean {
  return (
    block.end - block.start >= maxTxs ||
    block.bodyBytes >= maxBytes ||
    block.gasUsed >= maxGas ||
    block.resultBytes >= MAX_BLOCK_RESULT_BYTES
  );
}

/** Adds the next run of transactions to a block that is not full. At least one must be waiting. */
export function extendBlock(
  block: Pending,
  ports: ExtendingPorts,
  setupWrites: Uint8Array | null = null,
): Promise<Extension> {
  const room = {
    txs: ports.config.maxTxs - (block.end - block.start),
    bytes: ports.config.maxBytes - block.bodyBytes,
    atLeastOne: block.end === block.start,
  };
  return ports.app ? execute(block, room, ports, ports.app, setupWrites) : group(block, room, ports);
}

const NO_PART: Part = { results: [], diff: [], consumed: [] };
const NOTHING_FITS: Extension = { executed: null, part: NO_PART, stop: { kind: 'block_full' } };
const NO_RESULTS = { gasUsed: 0, logCount: 0, consumedCount: 0, results: new Uint8Array() };

async function group(block: Pending, room: Room, { txs, turns }: ExtendingPorts): Promise<Extension> {
  await turns.take({ items: Math.min(room.txs, txs.size() - block.end) });
  const grouped = { block: block.number, start: block.end, end: block.end, bodyBytes: 0 };
  for await (const { frames } of takeFitting(txs, block.end, room)) {
    grouped.end += frameCount(frames);
    grouped.bodyBytes += bodyBytesOf(frames);
  }
  if (grouped.end === grouped.start) return NOTHING_FITS;
  return {
    executed: TxsExecuted.make({ ...grouped, ...NO_RESULTS }),
    part: NO_PART,
    stop: { kind: 'done' },
  };
}

async function execute(
  block: Pending,
  room: Room,
  { txs, upcoming, config, turns }: ExtendingPorts,
  app: AppPort,
  setupWrites: Uint8Array | null,
): Promise<Extension> {
  const { number, timestamp, end: start } = block;
  const runRoom = {
    ...room,
    txs: Math.min(room.txs, MAX_RUN.txs),
    bytes: Math.min(room.bytes, MAX_RUN.bytes),
  };
  const pieces: SequencedRun[] = [];
  for await (const piece of takeFitting(txs, start, runRoom)) pieces.push(piece);
  const frames = Buffer.concat(pieces.map((piece) => piece.frames.bytes));
  if (frames.length === 0) return NOTHING_FITS;

  const { results, stop } = await app.execute({
    block: { number, timestamp },
    start,
    frames,
    ids: Buffer.concat(pieces.map(({ ids }) => ids)),
    upcoming: upcoming?.(pieces.at(-1)?.end ?? start),
    firstLogIndex: block.logCount,
    gasLeft: config.maxGas - block.gasUsed,
    maxGas: config.maxGas,
    maxResultBytes: Math.min(MAX_RUN_RESULT_BYTES, MAX_BLOCK_RESULT_BYTES - block.resultBytes),
    setupWrites,
  });
  await turns.take({ bytes: results.length });
  const parsed = parseAndKeep(results);
  const receipts = parsed.map((result) => (result.outline = outlineOf(result)));
  if (receipts.length === 0) return { executed: null, part: NO_PART, stop };

  const tally = { ...NO_RESULTS, results };
  for (const [i, { index, gasUsed, logs, consumed }] of receipts.entries()) {
    if (index !== start + i)
      throw new Error(`The app's runner gave receipt ${index} for transaction ${start + i}`);
    tally.gasUsed += gasUsed;
    tally.logCount += logs.length;
    tally.consumedCount += consumed.length;
  }
  const bodyBytes = bodyBytesOf(sliceFrames(parseFrames(frames), 0, receipts.length));
  return {
    executed: TxsExecuted.make({ block: number, start, end: start + receipts.length, bodyBytes, ...tally }),
    part: {
      results: parsed,
      diff: setupWrites ? parseWrites(setupWrites).concat(writesOf(parsed)) : writesOf(parsed),
      consumed: tally.consumedCount > 0 ? receipts.flatMap(({ consumed }) => consumed) : [],
    },
    stop,
  };
}
