import { chainInfo, clearOfBatches, progressOf, queriesOf, readTxStates, requireCount } from '@pawl/actors';
import type { Body, ChainQueries, Core, NodeChain, Progress, Submitted, WaitOptions } from '@pawl/actors';
import type { QueryResult } from '@pawl/app-host';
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
import type { Frames, ItemError, Json, Placement, TxState } from '@pawl/protocol';
import { MailError, type Line, type States } from '@pawl/runtime';
import type { AppQueries } from './app-queries';
import type { LiveActors } from './live-actors';
import type { NodeParts } from './node';

type Results = (Submitted | ItemError)[];

/** A chain as the server sees it: the public methods, and the fast paths under them. */
export interface Chain extends Omit<NodeChain, keyof ChainQueries>, ChainQueries {
  /** Where this chain's requests wait for the main thread. */
  readonly turns: Line;
  /** Sequences one request, and resolves once its results are durable. */
  place(frames: Frames): Promise<Placement>;
  /** If the placement is of one transaction that the mempool holds, waits for what becomes of it. */
  outlastHold(placement: Placement, signal?: AbortSignal): Promise<Placement>;
  /** What has become of these packed ids, which the mempool held. */
  findHeld(ids: Uint8Array): Promise<Placement>;
  /** As `query`, with the argument and the result as JSON. */
  queryJson(name: string, argsJson: string): Promise<QueryResult>;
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
  appQueries: AppQueries,
): Chain {
  const queries = queriesOf(core, name);
  const turns = core.turns.line();
  const settings = config.chains[name];
  // A mirror cannot know where its operator will end a batch.
  const maxBatchTxs = settings && !settings.mirror ? settings.batch.maxTxs : 0;
  let last: { readonly states: States; readonly progress: Progress } | undefined;
  /** Every caller that waits asks for this after each commit. */
  function progress(): Progress {
    const states = core.log.durable;
    if (last?.states !== states) last = { states, progress: progressOf(states, name) };
    return last.progress;
  }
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

  const findHeld: Chain['findHeld'] = (ids) => send((actors) => actors.commandsOf(name).findHeld(ids));

  async function outlastHold(placement: Placement, signal?: AbortSignal): Promise<Placement> {
    if (placement.errors.get(0)?.code !== 'held') return placement;
    // It only waits, so a node that is stopping does not wait for it in turn.
    await (await send(async (actors) => actors)).commandsOf(name).whileHeld(placement.ids, signal);
    signal?.throwIfAborted();
    // Another caller may have sent the same bytes again meanwhile.
    return outlastHold(await findHeld(placement.ids), signal);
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

  async function submitWith(
    placing: Chain['place'],
    bodies: readonly Body[],
    options: WaitOptions = {},
  ): Promise<Results> {
    checkWait(options);
    const frames = toFrames(bodies.map(bytesOf));
    if (frames.bytes.length > MAX_REQUEST_BYTES)
      throw new PawlError('too_large', `a request holds at most ${MAX_REQUEST_BYTES} bytes`);
    const results = resultsOf(await placing(frames));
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
    clearOfBatches: () => clearOfBatches(core, name, maxBatchTxs),
    until,
    turns,
    place,
    withStates,
    outlastHold,
    findHeld,
    queryJson: (query, argsJson) => appQueries.run(name, query, argsJson),
    async query(query, args = {}) {
      const { resultJson, executedTo } = await appQueries.run(name, query, JSON.stringify(args));
      return { result: JSON.parse(resultJson) as Json, executedTo };
    },
    submitMany: (bodies, options) => submitWith(place, bodies, options),
    async submit(body, options) {
      const placing: Chain['place'] = async (frames) => outlastHold(await place(frames), options?.signal);
      const [result] = (await submitWith(placing, [body], options)) as [Submitted | ItemError];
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
