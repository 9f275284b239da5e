import { DELETED, POSITION_LENGTH, TIMER_PREFIX } from '@pawl/actors';
import type { BlockContext, ConsumedLog, LogRef } from '@pawl/actors';
import { canonicalJson, sha256Hex } from '@pawl/protocol';
import type { AppContext, ChainContext } from '../define-app';
import { MAX_TIMER_DATA_BYTES } from '../limits';
import type { AppState } from '../state/app-state';
import { checkCount, checkKey, checkLogRef, checkText, checkTime, jsonText } from './arguments';
import { Effects, SavedEffects, type KeptEffects } from './effects';
import { ReadingCall, type Ruling } from './reading-call';
import { reasonOf } from './reason';

export interface CallTerms {
  readonly block: BlockContext;
  readonly maxBytes: number;
  /** The index that the call's timers are marked with. Null if the app has no `onTimer`. */
  readonly timerSetting: number | null;
  /** Null for a setup hook, which has no receipt and so no logs, messages or gas. */
  readonly receipt: {
    readonly firstLogIndex: number;
    readonly gasLeft: number;
    readonly maxGas: number;
    readonly onSavepoint?: (added: KeptEffects, gasUsed: number, isSpending: boolean) => void;
  } | null;
}

export type Verdict = { readonly kind: 'succeeded'; readonly outputJson: string } | Ruling;

/**
 * The errors of `ctx.consume`, with the code that a receipt gets if the app does not catch one. A look-up here runs
 * none of the app's code, as `instanceof` would if the app threw a Proxy.
 */
const unavailableLogs = new WeakMap<object, 'not_yet' | 'no_such_log'>();

function logUnavailable(code: 'not_yet' | 'no_such_log', { chain, block, logIndex }: LogRef): Error {
  const problem = code === 'not_yet' ? 'cannot be consumed yet' : 'does not exist';
  const error = new Error(`Log ${logIndex} of block ${block} on chain "${chain}" ${problem}`);
  unavailableLogs.set(error, code);
  return Object.assign(error, { code });
}

/** What a key of the timers' queue takes in a result, besides the timer's own key. */
const QUEUE_ENTRY_BYTES = POSITION_LENGTH + 16;

/** One call into the app that may also write. */
export class Call extends ReadingCall {
  /** Null until there is a savepoint. */
  saved: SavedEffects | null = null;
  gasUsed = 0;
  /** What the app threw, if it did. */
  thrown: unknown;

  constructor(
    chain: ChainContext<unknown>,
    state: AppState,
    private readonly terms: CallTerms,
    readonly effects = new Effects(),
  ) {
    super(chain, state, effects.writes);
  }

  async run(hook: (ctx: AppContext<unknown>) => unknown): Promise<Verdict> {
    try {
      const output = await hook(this.createContext());
      this.assertLive();
      const outputJson = jsonText('The output', output ?? null);
      this.effects.output(outputJson);
      this.assertFits();
      return { kind: 'succeeded', outputJson };
    } catch (thrown) {
      this.thrown = thrown;
      const code = unavailableLogs.get(thrown as object) ?? 'app';
      return this.ruling ?? { kind: 'reverted', code, reason: reasonOf(thrown) };
    } finally {
      this.ended = true;
    }
  }

  /** Writes one of Pawl's own keys before a hook runs. That stands however the hook ends, so the hook runs only once. */
  spend(key: string, json: string): void {
    this.effects.write(key, json);
    this.savepoint(true);
  }

  /** Closures, so that an app may destructure them. */
  private createContext(): AppContext<unknown> {
    return {
      chain: this.chain.chain,
      origin: this.chain.origin,
      params: this.chain.params,
      block: { ...this.terms.block },
      get: (key) => this.get(key),
      set: (key, value) => this.set(key, value),
      delete: (key) => this.set(key, null),
      list: (prefix, options) => this.list(prefix, options),
      emit: (topic, data) => this.emit(topic, data),
      useGas: (amount) => this.useGas(amount),
      savepoint: () => this.savepoint(false),
      consume: (ref) => this.consume(ref),
      schedule: (key, atMs, data) => this.schedule(key, atMs, data),
      unschedule: (key) => this.writeTimer(key, DELETED),
    };
  }

  private set(key: string, value: unknown): void {
    this.assertLive();
    if (this.state.hides(checkKey(key)))
      throw new TypeError('Keys that begin with "\\u0000pawl/" are Pawl\'s own');
    this.effects.write(key, jsonText('The value', value));
    this.assertFits();
  }

  private schedule(key: string, atMs: number, data: unknown = null): void {
    const { timerSetting } = this.terms;
    if (timerSetting === null) throw new Error('ctx.schedule needs an app that has onTimer');
    const [at, json] = [checkTime(atMs), jsonText("The timer's data", data)];
    if (Buffer.byteLength(json) > MAX_TIMER_DATA_BYTES)
      throw new RangeError(`A timer's data may take ${MAX_TIMER_DATA_BYTES} bytes. Keep the rest in state`);
    this.writeTimer(key, `{"at":${at},"data":${json},"setting":${timerSetting}}`);
  }

  private writeTimer(key: string, json: string): void {
    this.assertLive();
    const record = TIMER_PREFIX + checkKey(key);
    // Without system transactions there is no timer to remove.
    if (!this.state.hides(record)) return;
    // The node will take the timer from one place in its queue, and put it in another.
    if (!this.effects.writes.has(record))
      this.effects.setAside(2 * (QUEUE_ENTRY_BYTES + Buffer.byteLength(JSON.stringify(key))));
    this.effects.write(record, json);
    this.assertFits();
  }

  private emit(topic: string, data: unknown = null): void {
    const logIndex = this.receiptTerms('emit').firstLogIndex + this.effects.logsJson.length;
    const topicJson = JSON.stringify(checkText('A topic', topic));
    this.effects.log(
      `{"data":${jsonText("The log's data", data)},"logIndex":${logIndex},"topic":${topicJson}}`,
    );
    this.assertFits();
  }

  private useGas(amount: number): void {
    this.assertLive();
    const total = this.gasUsed + checkCount('Gas', amount);
    if (!this.terms.receipt) return;
    const { gasLeft, maxGas } = this.terms.receipt;
    if (total > maxGas)
      this.revert('gas', `The transaction needs ${total} gas, and a whole block has ${maxGas}`);
    if (total > gasLeft) throw this.stop({ kind: 'block_full' }, 'The transaction moves to the next block');
    this.gasUsed = total;
  }

  private savepoint(isSpending: boolean): void {
    this.assertLive();
    if (!this.terms.receipt) return;
    const added = this.effects.savepoint();
    (this.saved ??= new SavedEffects()).add(added);
    this.terms.receipt.onSavepoint?.(added, this.gasUsed, isSpending);
  }

  private async consume(given: LogRef): Promise<ConsumedLog> {
    this.receiptTerms('consume');
    const ref = checkLogRef(given);
    const log = await this.state.readLog(this, ref);
    this.assertLive();
    if (typeof log === 'string') throw logUnavailable(log, ref);
    const json = canonicalJson(log);
    this.effects.consume(canonicalJson({ ...ref, hash: sha256Hex(json) }));
    this.assertFits();
    return JSON.parse(json) as ConsumedLog;
  }

  private receiptTerms(method: string): NonNullable<CallTerms['receipt']> {
    this.assertLive();
    if (!this.terms.receipt)
      throw new Error(`ctx.${method} needs a transaction, and genesis and migrate have none`);
    return this.terms.receipt;
  }

  private assertFits(): void {
    const { maxBytes } = this.terms;
    if (this.effects.bytes > maxBytes)
      this.revert(
        'limit',
        `Writes, logs and output may take ${maxBytes} bytes, and take ${this.effects.bytes}`,
      );
  }

  private revert(code: 'gas' | 'limit', reason: string): never {
    throw this.stop({ kind: 'reverted', code, reason }, reason);
  }
}
