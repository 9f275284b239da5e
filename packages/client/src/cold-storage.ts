// Reads a history of which some archive files are away, and finds out exactly what they hold.
import { chainHashes, hashAt, ZERO_HASH, type Block, type BlockContents } from '@pawl/protocol';
import { followBlocks } from './blocks';
import type { Link, Position, Run } from './hash-chain';
import { readIds } from './ids';
import { isPruned, readRuns } from './pages';
import type { Session } from './session';

/** A range that the node could not read. */
export interface Gap {
  /** The bodies of transactions, or the receipts and diffs of blocks. */
  readonly kind: 'transactions' | 'blocks';
  readonly start: number;
  readonly end: number;
  /** What the node said about the range's start. It names the archive file. */
  readonly detail: string;
}

export class ReaderAroundGaps {
  /** Those met so far. Neighbours are joined. */
  readonly gaps: Gap[] = [];
  readonly #session: Session;
  readonly #signal: AbortSignal | undefined;

  constructor(session: Session, signal: AbortSignal | undefined) {
    this.#session = session;
    this.#signal = signal;
  }

  /** Every transaction below `end`. In a gap, its id is read in place of its body. */
  async *txs(end: number): AsyncGenerator<Run<Link>> {
    const [session, signal] = [this.#session, this.#signal];
    const readOne = (from: number): Promise<unknown> => session.get('listTxs', { from, limit: 1 }, signal);
    let position: Position = { index: 0, chainHash: ZERO_HASH };
    while (position.index < end) {
      try {
        for await (const run of readRuns(session, position, end, signal)) {
          position = run.end;
          yield run;
        }
      } catch (error) {
        const gapEnd = await this.#measureGap('transactions', position.index, end, error, readOne);
        for await (const packedIds of readIds(session, position.index, gapEnd, signal)) {
          const run = linkIds(position, packedIds);
          position = run.end;
          yield run;
        }
      }
    }
  }

  /** Every block below `end`, each linked to its parent. In a gap, it comes without receipts and diff. */
  async *blocks(end: number): AsyncGenerator<Block & BlockContents> {
    const [session, signal] = [this.#session, this.#signal];
    const readOne = (number: number): Promise<unknown> =>
      session.get('getBlock', { number, diff: true }, signal);
    let last: Block | undefined;
    const next = (): number => (last ? last.number + 1 : 0);
    async function* readTo(to: number, whole: boolean): AsyncGenerator<Block & BlockContents> {
      for await (last of followBlocks(
        session,
        { from: next(), to, receipts: whole, diff: whole, signal },
        last,
      ))
        yield last;
    }

    while (next() < end) {
      try {
        yield* readTo(end, true);
      } catch (error) {
        yield* readTo(await this.#measureGap('blocks', next(), end, error, readOne), false);
      }
    }
  }

  /**
   * Notes the gap that `error` reports at `start`, and gives its end. A refusal names its file, and a file holds one
   * range. So a search for the same refusal cannot step over a file that is there, between two that are not.
   */
  async #measureGap(
    kind: Gap['kind'],
    start: number,
    limit: number,
    error: unknown,
    readOne: (at: number) => Promise<unknown>,
  ): Promise<number> {
    if (!isPruned(error)) throw error;
    const { detail } = error;
    let end = start + 1;
    for (let high = limit; end < high;) {
      const middle = Math.floor((end + high) / 2);
      if ((await refusalOf(readOne(middle))) === detail) end = middle + 1;
      else high = middle;
    }
    const at = this.gaps.findLastIndex((gap) => gap.kind === kind);
    const previous = this.gaps[at];
    if (previous?.end === start) this.gaps[at] = { ...previous, end };
    else this.gaps.push({ kind, start, end, detail });
    return end;
  }
}

async function refusalOf(read: Promise<unknown>): Promise<string | undefined> {
  try {
    await read;
    return undefined;
  } catch (error) {
    if (isPruned(error)) return error.detail;
    throw error;
  }
}

function linkIds(start: Position, packedIds: Uint8Array): Run<Link> {
  const txs = chainHashes(start.chainHash, packedIds).map((chainHash, i) => ({
    index: start.index + i,
    id: hashAt(packedIds, i),
    chainHash,
  }));
  const end = { index: start.index + txs.length, chainHash: txs.at(-1)?.chainHash ?? start.chainHash };
  return { txs, packedIds, end };
}
