import type { BlockContext, ConsumedLog, LogRef, RunStop } from '@pawl/actors';
import { canonicalJson, sha256Hex, type Receipt } from '@pawl/protocol';
import { checkCount, checkKey, checkLogRef, checkRange, checkText, jsonText } from './arguments';
import type { AppContext, ListOptions } from './define-app';
import { Effects, NO_EFFECTS, type KeptEffects } from './effects';
import { reasonOf } from './reason';
import type { RunState } from './run-state';

export interface ChainContext {
  readonly chain: string;
  readonly origin: string;
  readonly params: unknown;
}

export interface CallTerms {
  readonly block: BlockContext;
  readonly maxBytes: number;
  /** Null for a setup hook, which has no receipt and so no logs, messages or gas. */
  readonly receipt: {
    readonly firstLogIndex: number;
    readonly gasLeft: number;
    readonly maxGas: number;
    onSavepoint(kept: KeptEffects, gasUsed: number): void;
  } | null;
}

export type Verdict =
  | { readonly kind: 'succeeded'; readonly outputJson: string }
  | { readonly kind: 'reverted'; readonly code: NonNullable<Receipt['code']>; readonly reason: string }
  | Exclude<RunStop, { kind: 'done' }>;

/** Thrown by `ctx.consume`. An app may catch it; if not, its `code` is the receipt's. */
class LogUnavailable extends Error {
  constructor(
    readonly code: 'not_yet' | 'no_such_log',
    { chain, block, logIndex }: LogRef,
  ) {
    const problem = code === 'not_yet' ? 'cannot be consumed yet' : 'does not exist';
    super(`Log ${logIndex} of block ${block} on chain "${chain}" ${problem}`);
  }
}

/** One call into the app, with the `ctx` that lasts as long as it does. */
export class Call {
  readonly effects = new Effects();
  saved = NO_EFFECTS;
  gasUsed = 0;
  /** What the app threw, if it did. */
  thrown: unknown;
  /** Set when Pawl stops the call, so that a `catch` in the app changes nothing. */
  private ruling: Verdict | null = null;
  private ended = false;

  constructor(
    private readonly chain: ChainContext,
    private readonly state: RunState,
    private readonly terms: CallTerms,
  ) {}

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
      const code = thrown instanceof LogUnavailable ? thrown.code : 'app';
      return this.ruling ?? { kind: 'reverted', code, reason: reasonOf(thrown) };
    } finally {
      this.ended = true;
    }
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
      savepoint: () => this.savepoint(),
      consume: (ref) => this.consume(ref),
    };
  }

  private async get<T>(key: string): Promise<T | null> {
    this.assertLive();
    let json = this.effects.writes.get(checkKey(key)) ?? this.state.peek(key);
    if (json === undefined) {
      json = await this.read(this.state.storage.get(key));
      // Once the call has ended, a later one may have written the key.
      if (!this.ended) this.state.cache.set(key, json);
    }
    return JSON.parse(json) as T | null;
  }

  private set(key: string, value: unknown): void {
    this.assertLive();
    this.effects.write(checkKey(key), jsonText('The value', value));
    this.assertFits();
  }

  private async list<T>(prefix: string, options: ListOptions = {}): Promise<{ key: string; value: T }[]> {
    this.assertLive();
    const entries = await this.read(this.state.list(checkRange(prefix, options), this.effects.writes));
    return entries.map(([key, json]) => ({ key, value: JSON.parse(json) as T }));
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
    if (total > gasLeft) this.stop({ kind: 'block_full' }, 'The transaction moves to the next block');
    this.gasUsed = total;
  }

  private savepoint(): void {
    this.assertLive();
    if (!this.terms.receipt) return;
    this.saved = this.effects.copy();
    this.terms.receipt.onSavepoint(this.saved, this.gasUsed);
  }

  private async consume(given: LogRef): Promise<ConsumedLog> {
    this.receiptTerms('consume');
    const ref = checkLogRef(given);
    const log = await this.read(this.state.storage.readLog(ref));
    this.assertLive();
    if (typeof log === 'string') throw new LogUnavailable(log, ref);
    const json = canonicalJson(log);
    this.effects.consume(canonicalJson({ ...ref, hash: sha256Hex(json) }));
    this.assertFits();
    return JSON.parse(json) as ConsumedLog;
  }

  private async read<T>(reading: Promise<T>): Promise<T> {
    try {
      return await reading;
    } catch (fault) {
      const detail = reasonOf(fault);
      return this.stop({ kind: 'stalled', detail }, detail);
    }
  }

  private receiptTerms(method: string): NonNullable<CallTerms['receipt']> {
    this.assertLive();
    if (!this.terms.receipt) throw new Error(`ctx.${method} needs a transaction: only execute may call it`);
    return this.terms.receipt;
  }

  private assertLive(): void {
    if (this.ended) throw new Error('This ctx was used after its transaction ended. Is an await missing?');
    if (this.ruling) throw new Error('Pawl has stopped this transaction');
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
    this.stop({ kind: 'reverted', code, reason }, reason);
  }

  private stop(ruling: Verdict, message: string): never {
    this.ruling ??= ruling;
    throw new Error(message);
  }
}
