import { fromHex, isCount, isHash, mustHold, PawlError, verifyBatch, ZERO_HASH } from '@pawl/protocol';
import type { Batch, ParametersOf, Tx } from '@pawl/protocol';
import { streamEvents, type StreamEvent } from './events';
import { hashPacked, hashRun, type HashedTx, type PackedTxs, type Position } from './hash-chain';
import { chainHashBelow } from './ids';
import { TX_LOG } from './logs';
import { pastLostTail } from './lost-tail';
import type { FollowOptions } from './options';
import { isPruned, readRuns } from './pages';
import type { Session } from './session';
import { VerifiedHeaders } from './verified-headers';
import { VouchedTx, type VerifiedTx } from './verified-tx';
import { WitnessedRuns } from './witnessed-entries';

/** The most that a follower holds while it waits for a batch. */
export const MAX_HELD_BYTES = 32 * 1024 * 1024;

/** Roughly what a held transaction costs beside its body. */
const OVERHEAD_BYTES = 400;

/** How far a node reads ahead of what it has streamed. */
const STREAM_PAGE_TXS = 4000;

export interface VouchedRun {
  readonly batch: Batch;
  readonly txs: readonly HashedTx[];
}

export function follow(session: Session, options: FollowOptions): AsyncGenerator<VerifiedTx> {
  if (!session.policy) return followTxs(session, options);
  const { from = 0 } = options;
  const witnessed = new WitnessedRuns(session, TX_LOG, from);
  return pastLostTail(from, (next) => followTxs(session, { ...options, from: next }, witnessed));
}

async function* followTxs(
  session: Session,
  options: FollowOptions,
  witnessed?: WitnessedRuns,
): AsyncGenerator<VerifiedTx> {
  const { signal } = options;
  const patience = { deadline: Infinity, signal };
  const idOf = ({ id }: HashedTx): Uint8Array => fromHex(id);
  for await (const { batch, txs } of followRuns(session, options)) {
    for (let done = 0; done < txs.length;) {
      const rest = txs.slice(done);
      // The stream is not read during this wait, so slow witnesses cost no memory.
      const count = witnessed ? await witnessed.checkSome(rest.map(idOf), patience) : rest.length;
      for (const tx of rest.slice(0, count)) {
        signal?.throwIfAborted();
        yield new VouchedTx(tx, batch);
      }
      done += count;
    }
  }
}

export function checkRange({ from = 0, to = Infinity }: FollowOptions): { from: number; to: number } {
  if (!isCount(from) || !(isCount(to) || to === Infinity))
    throw new PawlError('invalid', `from and to must be whole numbers from 0, not ${from} and ${to}`);
  return { from, to };
}

/** Holds what the stream sends until a signed batch has the same chain hash, and only then yields it. */
export async function* followRuns(
  session: Session,
  options: FollowOptions,
  maxHeldBytes = MAX_HELD_BYTES,
): AsyncGenerator<VouchedRun> {
  const { signal } = options;
  const { from, to } = checkRange(options);
  if (from >= to) return;
  const key = await session.key(signal);
  const held = new Held(from, maxHeldBytes);
  const verified = new VerifiedHeaders(session, 'batch');
  let last: Batch | undefined;

  for (;;) {
    for await (const { name, data } of streamAfter(session, held, verified, signal)) {
      if (name === 'txs') held.add(data as readonly Tx[]);
      if (name === 'packed') held.addPacked(data as PackedTxs);
      if (name !== 'batch') continue;
      const batch = data as Batch;
      const isNews = !isCount(batch.end) || batch.end > held.start.index;
      verifyBatch(batch, key, isNews ? last : undefined);
      verified.add(batch);
      if (!isNews) continue;
      mustHold(batch.start <= held.start.index, `the node skipped the batch before batch ${batch.number}`);
      last = batch;

      const { overflowed, start } = held;
      for await (const txs of overflowed ? readTwice(session, start, batch, signal) : [held.take(batch)]) {
        const room = to - (txs[0]?.index ?? to);
        yield { batch, txs: txs.length > room ? txs.slice(0, room) : txs };
        if (txs.length >= room) return;
      }
      held.start = { index: batch.end, chainHash: batch.chainHash };
      if (overflowed) break;
    }
  }
}

/** The stream from where `held` starts, which needs no earlier transaction to be readable. */
async function* streamAfter(
  session: Session,
  held: Held,
  verified: VerifiedHeaders,
  signal: AbortSignal | undefined,
): AsyncGenerator<StreamEvent> {
  let lastCut: number | null = null;
  async function resume(): Promise<ParametersOf<'streamTxs'>> {
    const { cutAt } = held;
    if (cutAt !== null && cutAt === lastCut) await throwIfPruned(session, cutAt, signal);
    lastCut = cutAt;
    // A node that does not know `packed` ignores it.
    return { ...held.restart(), packed: true };
  }
  try {
    yield* streamEvents(session, 'streamTxs', resume, signal, verified);
  } catch (error) {
    // The transaction before the first was wanted only for its chain hash, and its archive file is away or damaged.
    const isUnreadable = isPruned(error) || (error instanceof PawlError && error.code === 'internal');
    const { index, chainHash } = held.start;
    if (chainHash || !isUnreadable) throw error;
    held.start = { index, chainHash: await chainHashBelow(session, index, signal) };
    yield* streamEvents(session, 'streamTxs', resume, signal, verified);
  }
}

/** A stream that meets cold storage in the middle of a batch can only close, and does so at the same place on every resume. */
async function throwIfPruned(session: Session, from: number, signal: AbortSignal | undefined): Promise<void> {
  const call = { ...session.call('listTxs', { from, limit: STREAM_PAGE_TXS }, signal), retryForMs: 0 };
  await session.requester.json(call).catch((error: unknown) => {
    if (isPruned(error)) throw error;
  });
}

/** The transactions that were received, and that no batch has vouched for yet. */
class Held {
  /**
   * Where they begin. A follower that starts midway takes this chain hash from the node on trust: a false one
   * cannot lead, in the right number of steps, to a signed one.
   */
  start: Position;
  overflowed = false;
  readonly #maxBytes: number;
  #txs: HashedTx[] = [];
  #bytes = 0;

  constructor(from: number, maxBytes: number) {
    this.start = { index: from, chainHash: from === 0 ? ZERO_HASH : '' };
    this.#maxBytes = maxBytes;
  }

  /** The first index that is missing, if a stream has ended within a batch. */
  get cutAt(): number | null {
    return this.#txs.length > 0 ? this.#end.index : null;
  }

  /** Forgets what is held, and says where a new stream must start. */
  restart(): { from: number } {
    this.#drop();
    this.overflowed = false;
    return { from: this.start.chainHash ? this.start.index : this.start.index - 1 };
  }

  add(claimed: readonly Tx[]): void {
    if (this.overflowed || claimed.length === 0) return;
    if (!this.start.chainHash) {
      const before = claimed[0];
      mustHold(isHash(before?.chainHash), 'the node sent a malformed chain hash');
      this.start = { index: this.start.index, chainHash: before.chainHash };
      return this.add(claimed.slice(1));
    }
    this.#hold(hashRun(this.#end, claimed).txs);
  }

  addPacked(packed: PackedTxs): void {
    if (this.overflowed) return;
    mustHold(this.start.chainHash !== '', 'the node sent no chain hash to start from');
    this.#hold(hashPacked(this.#end, packed));
  }

  take(batch: Batch): HashedTx[] {
    const count = batch.end - this.start.index;
    mustHold(count <= this.#txs.length, `batch ${batch.number} covers transactions that the node left out`);
    const txs = this.#txs.splice(0, count);
    mustMatch(batch, txs.at(-1)?.chainHash);
    for (const tx of txs) this.#bytes -= OVERHEAD_BYTES + tx.body.length;
    return txs;
  }

  get #end(): Position {
    const chainHash = this.#txs.at(-1)?.chainHash ?? this.start.chainHash;
    return { index: this.start.index + this.#txs.length, chainHash };
  }

  #hold(txs: readonly HashedTx[]): void {
    for (const tx of txs) {
      this.#txs.push(tx);
      this.#bytes += OVERHEAD_BYTES + tx.body.length;
    }
    this.overflowed = this.#bytes > this.#maxBytes;
    if (this.overflowed) this.#drop();
  }

  #drop(): void {
    this.#txs = [];
    this.#bytes = 0;
  }
}

/** For a batch too large to hold: verifies it, keeping a chain hash for each page, and then reads it again. */
async function* readTwice(
  session: Session,
  start: Position,
  batch: Batch,
  signal: AbortSignal | undefined,
): AsyncGenerator<readonly HashedTx[]> {
  const ends: Position[] = [];
  for await (const { end } of readRuns(session, start, batch.end, signal)) ends.push(end);
  mustMatch(batch, ends.at(-1)?.chainHash);

  for (const [i, end] of ends.entries()) {
    const txs: HashedTx[] = [];
    for await (const run of readRuns(session, ends[i - 1] ?? start, end.index, signal)) txs.push(...run.txs);
    mustMatch({ ...batch, chainHash: end.chainHash }, txs.at(-1)?.chainHash);
    yield txs;
  }
}

function mustMatch(batch: Batch, chainHash: string | undefined): void {
  mustHold(
    chainHash === batch.chainHash,
    `the node sent other transactions than batch ${batch.number} signs`,
  );
}
