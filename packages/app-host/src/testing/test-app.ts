import { arrange, hasSystemPrefix, INBOX_PREFIX, NO_TICKET, subscribed } from '@pawl/actors';
import type { ConsumedLog, LogRef, Ticket } from '@pawl/actors';
import { canonicalJson, PawlError, sha256Hex } from '@pawl/protocol';
import type { Json, QueryArguments, QueryName, QueryResult, Receipt, Refusal } from '@pawl/protocol';
import type { App, AppQueries, ListOptions } from '../define-app';
import { checkKey, checkRange } from '../engine/arguments';
import type { AppRunner } from '../host/app-runner';
import { spanOf } from '../state/key-order';
import { advance } from './advance';
import { MemoryChain } from './memory-chain';

export interface TestAppOptions<Params> {
  /** `main` unless given. */
  readonly chain?: string;
  /** `pawl.test/<chain>` unless given. */
  readonly origin?: string;
  readonly params?: Params;
  /** Where the clock starts, in Unix milliseconds. It moves only by `advance` and `setTime`. */
  readonly time?: number;
  readonly maxGas?: number;
  /** What `ctx.consume` finds. */
  readonly logs?: readonly (LogRef & { readonly log: ConsumedLog })[];
}

/** Anything but text or bytes is sent as JSON. */
type Body = string | Uint8Array | object;

type OnRefusal = (refusal: Refusal, position: number) => void;

export interface TestChain<Params, Tested = unknown> {
  readonly origin: string;
  /**
   * Executes a transaction in a block of its own. A body sent before gets its first receipt. One that `prepare` or
   * `check` refuses throws an error whose `code` is `rejected`.
   */
  submit(body: Body): Promise<Receipt>;
  /**
   * Orders these as a mempool would, runs them in one block, and gives that block's receipts. A body is left out if it
   * is known or refused, or if its nonce is taken or leaves a gap. `onRefusal` hears why, for all but the known ones.
   */
  block(bodies: readonly Body[], onRefusal?: OnRefusal): Promise<Receipt[]>;
  /** Moves the clock on, and fires each timer at its time. Gives their receipts. */
  advance(ms: number): Promise<Receipt[]>;
  /** Runs `onLog`, as the inbox would. Without `block`, the log is put in a new block of its chain. */
  deliver(log: Pick<LogRef, 'chain'> & Partial<LogRef> & ConsumedLog): Promise<Receipt>;
  /** Gives the query's result. */
  query<Name extends QueryName<Tested>>(
    name: Name,
    ...args: QueryArguments<Tested, Name>
  ): Promise<QueryResult<Tested, Name>>;
  get<T = Json>(key: string): Promise<T | null>;
  list<T = Json>(prefix: string, options?: ListOptions): Promise<{ key: string; value: T }[]>;
  /** The timestamp of the blocks to come. It fires no timer. As on a node, a block is never older than its parent. */
  setTime(time: number): void;
  /** Blocks of `ref.chain` up to this one count as sealed; later ones are `not_yet`. */
  addLog(ref: LogRef, log: ConsumedLog): void;
  /** Goes on with other code, whose `migrate` runs if its name or version differs. */
  upgrade<Prepared>(app: App<Params, Prepared>): Promise<void>;
}

/** Runs an app in memory, on the code that a node runs it with, but with no process of its own and so no timeout. */
export async function testApp<
  Params,
  Prepared = unknown,
  Queries extends AppQueries<Params> = AppQueries<Params>,
>(
  app: App<Params, Prepared, Queries>,
  options: TestAppOptions<Params> = {},
): Promise<TestChain<Params, { readonly queries: Queries }>> {
  const { chain: name = 'main', origin = `pawl.test/${name}`, params = {}, maxGas = 30_000_000 } = options;
  const chain = new MemoryChain({
    chain: name,
    origin,
    params,
    maxGas,
    time: options.time ?? 1_700_000_000_000,
  });
  const { storage } = chain;
  const addLog = (ref: LogRef, log: ConsumedLog): void => void chain.logs.push({ ...ref, ...log });
  for (const { log, ...ref } of options.logs ?? []) addLog(ref, log);
  await chain.load(app as App<unknown>);

  let turn: Promise<unknown> = Promise.resolve();
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = turn.then(work);
    turn = result.catch(() => undefined);
    return result;
  }

  return {
    origin,
    submit: (body) => inTurn(() => submit(chain, bytesOf(body))),
    block: (bodies, onRefusal) => inTurn(() => block(chain, bodies.map(bytesOf), onRefusal)),
    advance: (ms) => inTurn(() => advance(chain, ms)),
    deliver: (log) => inTurn(() => deliver(chain, log)),
    query: (query, ...[args]) => inTurn(() => runQuery(chain, query, args)) as never,
    get: async <T>(key: string) =>
      chain.hides(checkKey(key)) ? null : (JSON.parse((await storage.getMany([key])).join()) as T | null),
    async list<T>(prefix: string, listOptions: ListOptions = {}) {
      const range = checkRange(prefix, listOptions);
      const { entries } = await storage.scan({ ...spanOf(range), reverse: range.reverse, limit: Infinity });
      return entries
        .filter(([key]) => !chain.hides(key))
        .slice(0, range.limit)
        .map(([key, json]) => ({ key, value: JSON.parse(json) as T }));
    },
    setTime: (to) => void (chain.time = to),
    addLog,
    upgrade: (code) => inTurn(() => chain.load(code as App<unknown>)),
  };
}

async function submit(chain: MemoryChain, body: Uint8Array): Promise<Receipt> {
  const known = chain.receipts.get(sha256Hex(body));
  if (known) return known;
  const verdict = await admit(chain, chain.runner, body);
  if (verdict instanceof PawlError) throw verdict;
  return (await chain.execute([body]))[0] as Receipt;
}

async function block(
  chain: MemoryChain,
  bodies: readonly Uint8Array[],
  onRefusal?: OnRefusal,
): Promise<Receipt[]> {
  const candidates = [];
  const seen = new Set<string>();
  for (const [arrival, body] of bodies.entries()) {
    const id = sha256Hex(body);
    if (chain.receipts.has(id) || seen.has(id)) continue;
    seen.add(id);
    const ticket = await admit(chain, chain.pooledRunner, body);
    if (ticket instanceof PawlError) onRefusal?.({ code: ticket.code, detail: ticket.message }, arrival);
    else candidates.push({ ...ticket, id, body, window: 0, arrival });
  }
  const { ready, early, conflicting } = arrange(candidates, (_, [first]) => first?.turn?.nextNonce ?? 0);
  for (const [{ arrival }, detail] of conflicting) onRefusal?.({ code: 'conflict', detail }, arrival);
  for (const { arrival } of early)
    onRefusal?.({ code: 'not_yet', detail: 'a lower nonce is missing' }, arrival);
  return chain.execute(ready.map(({ body }) => body));
}

async function admit(chain: MemoryChain, runner: AppRunner, body: Uint8Array): Promise<Ticket | PawlError> {
  if (body.length === 0) return new PawlError('invalid', 'a transaction has at least one byte');
  if (chain.hasSystemTxs && hasSystemPrefix(body))
    return new PawlError(
      'invalid',
      'the body begins like a system transaction, and only the node makes those',
    );
  const [verdict] = (await runner.check?.([body])) ?? [];
  return typeof verdict === 'string' ? new PawlError('rejected', verdict) : (verdict ?? NO_TICKET);
}

async function deliver(
  chain: MemoryChain,
  given: Parameters<TestChain<unknown>['deliver']>[0],
): Promise<Receipt> {
  if (!chain.runner.hooks.includes('onLog')) throw new Error('deliver needs an app that has onLog');
  const blocks = chain.logs.filter((log) => log.chain === given.chain).map((log) => log.block);
  const { block = Math.max(0, ...blocks) + 1, logIndex = 0 } = given;
  chain.logs.push({ ...given, block, logIndex });
  const key = INBOX_PREFIX + given.chain;
  const everything = subscribed([], [{ address: null, topic: null, fromBlock: 0 }]);
  if ((await chain.storage.getMany([key])).join() === 'null')
    chain.storage.apply([[key, canonicalJson(everything)]]);
  return chain.claim({ kind: 'log', chain: given.chain, block, logIndex });
}

async function runQuery(
  { runner, storage, receipts }: MemoryChain,
  name: string,
  args: unknown = {},
): Promise<unknown> {
  const { resultJson } = await runner.query({
    name,
    argsJson: JSON.stringify(args),
    withState: (use) =>
      use({
        getMany: (keys) => storage.getMany(keys),
        scan: (scan) => storage.scan(scan),
        executedTo: () => receipts.size,
        dueSetup: () => null,
      }),
  });
  return JSON.parse(resultJson);
}

function bytesOf(body: Body): Uint8Array {
  if (ArrayBuffer.isView(body)) return body as Uint8Array;
  return Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
}
