import { hasReached, PawlError, timeInQuery, unixMs } from '@pawl/protocol';
import type {
  AnswerOf,
  BlockContents,
  Heads,
  ItemError,
  PendingBlock,
  QueryAnswer,
  SubmitResult,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
import { unlessAborted } from './backoff';
import { followBlocks, readBlock } from './blocks';
import type { Chain, LogRoutes } from './chain';
import { proofForContract } from './contract-proof';
import { streamEvents } from './events';
import { writeExport } from './export';
import { deadlineFor, Finality } from './finality';
import { follow } from './follow';
import { BLOCK_LOG, readTile, TX_LOG, type SignedLog } from './logs';
import { adminRoutes, nodeRoutes } from './node-routes';
import type { Patience } from './not-yet';
import type { Abortable, BlockOptions, ConnectOptions, WaitOptions } from './options';
import { readBatch, readBatches } from './pages';
import { readCheckpoint, readProof, requireId } from './proofs';
import { followReceipts } from './receipts';
import { proveReceipt, proveState } from './result-proofs';
import { Session } from './session';
import { checkWait, Submitter, type Body } from './submitter';
import { timeLeftMs } from './wait-queue';

/**
 * Makes no request yet. There is nothing to close: idle connections do not keep a process alive.
 * `connect<typeof app>()` types the app's queries.
 */
export function connect<App = unknown>(options: ConnectOptions): Chain<App> {
  return chainOf(new Session(options)) as Chain<App>;
}

export function chainOf(session: Session): Chain {
  const finality = new Finality(session);
  const submitter = new Submitter(session, finality);

  async function submit(body: Body, options: WaitOptions = {}): Promise<SubmitResult> {
    const result = (await submitter.submit([body], options))[0] as SubmitResult | ItemError;
    if ('error' in result) throw new PawlError(result.error.code, result.error.detail);
    return result;
  }

  const query = async (name: string, args?: unknown, { signal }: Abortable = {}): Promise<QueryAnswer> =>
    session.get('query', { name, args: JSON.stringify(args) }, signal);

  return {
    submit: submit as Chain['submit'],
    submitMany: (async (bodies, options = {}) => submitter.submit(bodies, options)) as Chain['submitMany'],

    follow: (options = {}) => follow(session, options),
    followBlocks: (options = {}) => followBlocks(session, options),
    followReceipts: (options = {}) => followReceipts(session, options),
    followHeads: (options = {}) => followHeads(session, options),

    batch: (number, options = {}) => readBatch(session, number, options),
    batches: (options = {}) => readBatches(session, options),
    block: (number, options = {}) => readBlock(session, number, options),
    proof: (id, options = {}) => readProof(session, id, options),
    proveState: (key, options = {}) => proveState(session, key, options),
    proveReceipt: (id, options = {}) => proveReceipt(session, id, options),
    proofForContract: (proof, contract, options = {}) => proofForContract(session, proof, contract, options),
    export: (write, options = {}) => writeExport(session, write, options),

    info: ({ signal } = {}) => session.get('getChain', {}, signal),
    heads: ({ signal } = {}) => session.get('getHeads', {}, signal),
    tx: (id, options = {}) => readTx(session, finality, id, options),
    txs: ({ signal, ...page } = {}) => session.get('listTxs', page, signal),
    indexAt: async (time, { signal } = {}) =>
      session.get('getIndex', { time: timeInQuery(unixMs(time)) }, signal),
    pendingBlock: (options = {}) => readPendingBlock(session, options),
    state: (key, { signal } = {}) => session.get('getState', { key }, signal),
    listState: ({ signal, ...page } = {}) => session.get('listState', page, signal),
    query: query as Chain['query'],
    logs: ({ signal, from, ...filter } = {}) =>
      session.get('listLogs', { from: from?.toString(), ...filter }, signal),

    ...logRoutes(session, TX_LOG),
    blockLog: logRoutes(session, BLOCK_LOG),
    node: nodeRoutes(session),
    admin: adminRoutes(session),
  };
}

function logRoutes(session: Session, log: SignedLog): LogRoutes {
  return {
    checkpoint: (options = {}) => readCheckpoint(session, log, options),
    inclusionProof: async (index, size, { signal } = {}) =>
      (await session.get(log.inclusion, { index, size }, signal)).hashes,
    consistencyProof: async (from, to, { signal } = {}) =>
      (await session.get(log.consistency, { from, to }, signal)).hashes,
    tile: (tile, { signal } = {}) => readTile(session, log, tile, signal),
  };
}

async function readTx(
  session: Session,
  finality: Finality,
  id: string,
  options: WaitOptions,
): Promise<TxState> {
  checkWait(options);
  const { wait, signal } = options;
  requireId(id);
  const deadline = performance.now() + (options.timeoutMs ?? Infinity);
  const tx = await (wait
    ? waitForTx(session, id, wait, { deadline, signal })
    : session.get('getTx', { id }, signal));
  return unlessAborted(finality.confirm(id, tx, { deadline: deadlineFor(wait, deadline), signal }), signal);
}

async function waitForTx(
  session: Session,
  id: string,
  wait: WaitLevel,
  { deadline, signal }: Patience,
): Promise<TxState> {
  for (;;) {
    const timeoutMs = timeLeftMs(deadline);
    const call = { ...session.call('getTx', { id, wait, timeoutMs }, signal), waitMs: timeoutMs };
    const tx = await session.requester.json<AnswerOf<'getTx'>>(call);
    if (hasReached(tx, wait) || timeLeftMs(deadline) === 0) return tx;
  }
}

async function readPendingBlock(
  session: Session,
  { signal, ...query }: BlockOptions,
): Promise<(PendingBlock & BlockContents) | null> {
  try {
    return await session.get('getBlock', { number: 'pending', ...query }, signal);
  } catch (error) {
    if (error instanceof PawlError && error.code === 'not_found') return null;
    throw error;
  }
}

async function* followHeads(session: Session, { signal }: Abortable): AsyncGenerator<Heads> {
  for await (const { name, data } of streamEvents(session, 'streamHeads', () => ({}), signal))
    if (name === 'heads') yield data as Heads;
}
