import { MAX_RUN_RESULT_BYTES, parseResults, parseWrites, receiptOf } from '@pawl/actors';
import type { ConsumedLog, LogLookup, LogRef, Setup } from '@pawl/actors';
import { PawlError, sha256Hex, type Json, type Receipt } from '@pawl/protocol';
import type { AppRunner } from './host/app-runner';
import { checkKey, checkRange } from './engine/arguments';
import type { App, ListOptions } from './define-app';
import { inProcessRunner } from './in-process-runner';
import { packRun } from './packed-run';
import { spanOf } from './state/key-order';
import { MemoryStorage } from './state/memory-storage';

export interface TestAppOptions<Params> {
  /** `main` unless given. */
  readonly chain?: string;
  /** `pawl.test/<chain>` unless given. */
  readonly origin?: string;
  readonly params?: Params;
  /** Where the clock starts, in Unix milliseconds. It moves only by `setTime`. */
  readonly time?: number;
  readonly maxGas?: number;
  /** What `ctx.consume` finds. */
  readonly logs?: readonly (LogRef & { readonly log: ConsumedLog })[];
}

export interface TestChain<Params> {
  readonly origin: string;
  /**
   * Executes a transaction in a block of its own. Anything but text or bytes is sent as JSON. A body sent before
   * gets its first receipt; one that `prepare` or `check` refuses throws an error whose `code` is `rejected`.
   */
  submit(body: string | Uint8Array | object): Promise<Receipt>;
  get<T = Json>(key: string): Promise<T | null>;
  list<T = Json>(prefix: string, options?: ListOptions): Promise<{ key: string; value: T }[]>;
  /** The timestamp of the blocks to come. As on a node, a block is never older than its parent. */
  setTime(time: number): void;
  /** Blocks of `ref.chain` up to this one count as sealed; later ones are `not_yet`. */
  addLog(ref: LogRef, log: ConsumedLog): void;
  /** Goes on with other code, whose `migrate` runs if its name or version differs. */
  upgrade<Prepared>(app: App<Params, Prepared>): Promise<void>;
}

/** Runs an app in memory, on the code that a node runs it with, but with no process of its own and so no timeout. */
export async function testApp<Params, Prepared = unknown>(
  app: App<Params, Prepared>,
  options: TestAppOptions<Params> = {},
): Promise<TestChain<Params>> {
  const { chain = 'main', origin = `pawl.test/${chain}`, params = {}, maxGas = 30_000_000 } = options;
  const logs = [...(options.logs ?? [])];
  const storage = new MemoryStorage(async (ref) => findLog(logs, ref));
  const receipts = new Map<string, Receipt>();
  const start = <Made>(code: App<Params, Made>): AppRunner =>
    inProcessRunner(code as App<unknown>, storage, { chain, origin, params });
  let runner = start(app);
  let time = options.time ?? 1_700_000_000_000;
  let tip = { number: 0, timestamp: time };
  let turn: Promise<unknown> = Promise.resolve();

  const nextBlock = (): typeof tip => ({ number: tip.number + 1, timestamp: Math.max(time, tip.timestamp) });

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = turn.then(work);
    turn = result.catch(() => undefined);
    return result;
  }

  async function execute(body: Uint8Array): Promise<Receipt> {
    if (body.length === 0) throw new PawlError('invalid', 'a transaction has at least one byte');
    const known = receipts.get(sha256Hex(body));
    if (known) return known;
    const [refusal = null] = (await runner.check?.([body])) ?? [];
    if (refusal !== null) throw new PawlError('rejected', refusal);

    tip = nextBlock();
    const { results } = await runner.execute({
      block: tip,
      start: receipts.size,
      ...packRun([body]),
      firstLogIndex: 0,
      gasLeft: maxGas,
      maxGas,
      maxResultBytes: MAX_RUN_RESULT_BYTES,
      setupWrites: null,
    });
    const [result] = parseResults(results);
    if (!result) throw new Error('A transaction with a block to itself got no result');
    storage.apply(result.writes);
    const receipt = receiptOf(result);
    receipts.set(receipt.id, receipt);
    return receipt;
  }

  async function upgrade<Made>(code: App<Params, Made>): Promise<void> {
    const next = start(code);
    const { name, version } = runner.identity;
    const setup: Setup = { hook: 'migrate', from: version };
    if (code.name !== name || code.version !== version)
      storage.apply(parseWrites(await next.setUp(setup, nextBlock())));
    runner = next;
  }

  storage.apply(parseWrites(await runner.setUp({ hook: 'genesis' }, tip)));
  return {
    origin,
    submit: (body) => inTurn(() => execute(bytesOf(body))),
    get: async <T>(key: string) => JSON.parse((await storage.getMany([checkKey(key)])).join()) as T | null,
    async list<T>(prefix: string, listOptions: ListOptions = {}) {
      const range = checkRange(prefix, listOptions);
      const { entries } = await storage.scan({ ...range, ...spanOf(range) });
      return entries.map(([key, json]) => ({ key, value: JSON.parse(json) as T }));
    },
    setTime: (to) => void (time = to),
    addLog: (ref, log) => void logs.push({ ...ref, log }),
    upgrade: (code) => inTurn(() => upgrade(code)),
  };
}

function findLog(logs: NonNullable<TestAppOptions<unknown>['logs']>, ref: LogRef): LogLookup {
  const ofChain = logs.filter(({ chain }) => chain === ref.chain);
  const found = ofChain.find(({ block, logIndex }) => block === ref.block && logIndex === ref.logIndex);
  return found?.log ?? (ofChain.some(({ block }) => block >= ref.block) ? 'no_such_log' : 'not_yet');
}

function bytesOf(body: string | Uint8Array | object): Uint8Array {
  if (ArrayBuffer.isView(body)) return body as Uint8Array;
  return Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
}
