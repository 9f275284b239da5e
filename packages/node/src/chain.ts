import { chainInfo, clearOfBatches, progressOf, queriesOf, readTxStates, requireCount } from '@pawl/actors';
import type { Body, ChainQueries, Core, NodeChain, Progress, Submitted, WaitOptions } from '@pawl/actors';
import {
  DEFAULT_WAIT_MS,
  frameCount,
  MAX_REQUEST_BYTES,
  MAX_REQUEST_TXS,
  PawlError,
  resultsOf,
  toFrames,
  toUtf8,
  WAIT_LEVELS,
} from '@pawl/protocol';
import type { Frames, ItemError, Placement, TxState } from '@pawl/protocol';
import { MailError, type Line } from '@pawl/runtime';
import type { LiveActors } from './live-actors';
import type { NodeParts } from './node';

type Results = (Submitted | ItemError)[];

/** A chain as the server sees it: the public methods, and the fast paths under them. */
export interface Chain extends Omit<NodeChain, keyof ChainQueries>, ChainQueries {
  /** Where this chain's requests wait for the main thread. */
  readonly turns: Line;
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
  /** Asks `holds` now and after each commit to this chain. False if the signal aborts or the node stops first. */
  until(holds: () => boolean, options?: Pick<WaitOptions, 'timeoutMs' | 'signal'>): Promise<boolean>;
}

/** Runs a command on the node's actors, or refuses it if the node takes none. */
export type Command = <T>(run: (actors: LiveActors) => Promise<T>) => Promise<T>;

export function createChain(
  core: Core,
  { config, cluster }: Pick<NodeParts, 'config' | 'cluster'>,
  name: string,
  command: Command,
): Chain {
  const queries = queriesOf(core, name);
  const turns = core.turns.line();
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
    cluster?.requireRoom();
    return send((actors) => actors.commandsOf(name).place(frames));
  }

  async function withStates(results: Results, maxReceiptBytes?: number): Promise<Results | null> {
    const states = await readTxStates(core, name, indexesOf(results), turns, maxReceiptBytes);
    if (!states) return null;
    const all: Results = [];
    for await (const { start, end } of turns.slices(results.length))
      for (const each of results.slice(start, end))
        all.push('error' in each ? each : Object.assign({}, each, states.get(each.index)));
    return all;
  }

  async function locate(id: string, options: WaitOptions = {}): Promise<number> {
    checkWait(options);
    const index = await queries.indexOf(id);
    await reach(index, options);
    return index;
  }

  async function txState(index: number, id: string, maxReceiptBytes?: number): Promise<TxState | null> {
    const states = await readTxStates(core, name, [index], turns, maxReceiptBytes);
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
    ...queries,
    info: async () => chainInfo(core, name),
    tx: async (id, options) => (await txState(await locate(id, options), id)) as TxState,
    locate,
    txState,
    progress,
    clearOfBatches: () => clearOfBatches(core, name, config.chains[name]?.batch.maxTxs ?? 0),
    until,
    turns,
    place,
    withStates,
    submitMany,
    async submit(body, options) {
      const [result] = (await submitMany([body], options)) as [Submitted | ItemError];
      if ('error' in result) throw new PawlError(result.error.code, result.error.detail);
      return result;
    },
    pause: () => send((actors) => actors.commandsOf(name).pause()),
    resume: () => send((actors) => actors.commandsOf(name).resume()),
    // It only waits, so a node that is stopping does not wait for it in turn.
    flush: async () => (await send(async (actors) => actors)).flush(name, progress().sequenced),
    settle: (order) => send((actors) => actors.settle(name, order)),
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
