import {
  batchQueries,
  blockQueries,
  chainInfo,
  clearOfBatches,
  headQueries,
  headsOf,
  indexOfId,
  lastSealed,
  progressOf,
  readTxFrames,
  readTxPage,
  readTxStates,
  requireCount,
} from '@pawl/actors';
import type {
  BatchQueries,
  BlockJsonQueries,
  Body,
  NodeChain,
  Progress,
  Submitted,
  TxPageOptions,
  WaitOptions,
} from '@pawl/actors';
import {
  DEFAULT_WAIT_MS,
  frameCount,
  MAX_REQUEST_BYTES,
  MAX_REQUEST_TXS,
  PawlError,
  resultsOf,
} from '@pawl/protocol';
import {
  toFrames,
  toUtf8,
  WAIT_LEVELS,
  type Frames,
  type Heads,
  type ItemError,
  type Placement,
  type TxPage,
  type TxState,
} from '@pawl/protocol';
import { MailError } from '@pawl/runtime';
import type { Core } from './core';
import type { Writers } from './writers/writers';

type Results = (Submitted | ItemError)[];

/** A chain as the server sees it: the public methods, and the fast paths under them. */
export interface Chain extends NodeChain, BatchQueries, BlockJsonQueries {
  txs(options?: TxPageOptions): Promise<TxPage>;
  frames(options: TxPageOptions): Promise<Frames>;
  /** Sequences one request, and resolves once its results are durable. */
  place(frames: Frames): Promise<Placement>;
  /** Adds how far each transaction has come. Null if the receipts would take more than `maxReceiptBytes`. */
  withStates(results: Results, maxReceiptBytes?: number): Promise<Results | null>;
  /** The first half of `tx`: the index of this id, once the wait is over. */
  locate(id: string, options?: WaitOptions): Promise<number>;
  /** The second half. Null if the receipt would take more than `maxReceiptBytes`. */
  txState(index: number, id: string, maxReceiptBytes?: number): Promise<TxState | null>;
  progress(): Progress;
  /** How far a stream may go without passing the end of a batch that it cannot send yet. */
  clearOfBatches(): number;
  /** The number of the last sealed block. */
  lastSealed(): number;
  headsNow(): Heads;
  /** Asks `holds` now and after each commit to this chain. False if the signal aborts or the node stops first. */
  until(holds: () => boolean, options?: Pick<WaitOptions, 'timeoutMs' | 'signal'>): Promise<boolean>;
}

/** Runs a command on the node's actors, or refuses it if the node takes none. */
export type Command = <T>(run: (writers: Writers) => Promise<T>) => Promise<T>;

export function createChain(core: Core, name: string, command: Command): Chain {
  const progress = (): Progress => progressOf(core.log.durable, name);
  const until: Chain['until'] = (holds, options) => core.watcher.until(name, holds, options);
  const send: Command = (run) =>
    command(run).catch((error: unknown) => {
      throw error instanceof MailError ? new PawlError(error.code, error.message) : error;
    });

  async function reach(
    index: number,
    { wait, timeoutMs = DEFAULT_WAIT_MS, signal }: WaitOptions,
  ): Promise<void> {
    if (wait) await until(() => progress()[wait] > index, { timeoutMs, signal });
    signal?.throwIfAborted();
  }

  async function place(frames: Frames): Promise<Placement> {
    if (frameCount(frames) === 0) throw new PawlError('invalid', 'the request holds no transactions');
    if (frameCount(frames) > MAX_REQUEST_TXS)
      throw new PawlError('too_large', `a request holds at most ${MAX_REQUEST_TXS} transactions`);
    core.cluster?.requireRoom();
    return send((writers) => writers.of(name).ordering.place(frames));
  }

  async function withStates(results: Results, maxReceiptBytes?: number): Promise<Results | null> {
    const states = await readTxStates(core, name, indexesOf(results), maxReceiptBytes);
    return states && results.map((each) => ('error' in each ? each : { ...each, ...states.get(each.index) }));
  }

  async function locate(id: string, options: WaitOptions = {}): Promise<number> {
    checkWait(options);
    const index = await indexOfId(core, name, id);
    await reach(index, options);
    return index;
  }

  async function txState(index: number, id: string, maxReceiptBytes?: number): Promise<TxState | null> {
    const states = await readTxStates(core, name, [index], maxReceiptBytes);
    return (
      states && {
        index,
        id,
        status: 'sequenced',
        batch: null,
        block: null,
        receipt: null,
        ...states.get(index),
      }
    );
  }

  async function submitMany(
    bodies: readonly Body[],
    options: WaitOptions = {},
  ): Promise<(Submitted | ItemError)[]> {
    checkWait(options);
    const frames = toFrames(bodies.map(bytesOf));
    if (frames.bytes.length > MAX_REQUEST_BYTES)
      throw new PawlError('too_large', `a request holds at most ${MAX_REQUEST_BYTES} bytes`);
    const results = resultsOf(await place(frames));
    if (!options.wait) return results;
    await reach(Math.max(-1, ...indexesOf(results)), options);
    return (await withStates(results)) ?? results;
  }

  return {
    name,
    ...batchQueries(core, name),
    ...blockQueries(core, name),
    ...headQueries(core, name),
    headsNow: () => headsOf(core.log.durable, name),
    info: async () => chainInfo(core, name),
    txs: (options) => readTxPage(core, name, options),
    frames: (options) => readTxFrames(core, name, options),
    tx: async (id, options) => (await txState(await locate(id, options), id)) as TxState,
    locate,
    txState,
    progress,
    clearOfBatches: () => clearOfBatches(core, name, core.config.chains[name]?.batch.maxTxs ?? 0),
    lastSealed: () => lastSealed(core.log.durable, name),
    until,
    place,
    withStates,
    submitMany,
    async submit(body, options) {
      const [result] = (await submitMany([body], options)) as [Submitted | ItemError];
      if ('error' in result) throw new PawlError(result.error.code, result.error.detail);
      return result;
    },
    pause: () => send((writers) => writers.of(name).ordering.setPaused(true)),
    resume: () => send((writers) => writers.of(name).ordering.setPaused(false)),
    // It only waits, so a node that is stopping does not wait for it in turn.
    flush: async () => (await send(async (writers) => writers)).flush(name),
    settle: (blocks) => send((writers) => writers.of(name).settlement.settle(blocks)),
  };
}

function indexesOf(results: Results): number[] {
  return results.flatMap((result) => ('error' in result ? [] : [result.index]));
}

function bytesOf(body: Body): Uint8Array {
  if (typeof body === 'string') return toUtf8(body);
  if (!ArrayBuffer.isView(body)) throw new PawlError('invalid', 'a transaction is a string or a Uint8Array');
  return body;
}

function checkWait({ wait, timeoutMs }: WaitOptions): void {
  if (wait !== undefined && !WAIT_LEVELS.includes(wait))
    throw new PawlError('invalid', `wait must be one of ${WAIT_LEVELS.join(', ')}`);
  if (timeoutMs !== undefined) requireCount('timeoutMs', timeoutMs);
}
