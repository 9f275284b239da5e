import type { BlockContext, ConsumedLog, LogRef } from '@pawl/actors';
import { canonicalJson, sha256Hex } from '@pawl/protocol';
import type { AppContext, ChainContext } from '../define-app';
import type { AppState } from '../state/app-state';
import { checkCount, checkKey, checkLogRef, checkText, jsonText } from './arguments';
import { Effects, SavedEffects, type KeptEffects } from './effects';
import { ReadingCall, type Ruling } from './reading-call';
import { reasonOf } from './reason';

export interface CallTerms {
  readonly block: BlockContext;
  readonly maxBytes: number;
  /** Null for a setup hook, which has no receipt and so no logs, messages or gas. */
  readonly receipt: {
    readonly firstLogIndex: number;
    readonly gasLeft: number;
    readonly maxGas: number;
    readonly onSavepoint?: (added: KeptEffects, gasUsed: number) => void;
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

  private set(key: string, value: unknown): void {
    this.assertLive();
    this.effects.write(checkKey(key), jsonText('The value', value));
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

  private savepoint(): void {
    this.assertLive();
    if (!this.terms.receipt) return;
    const added = this.effects.savepoint();
    (this.saved ??= new SavedEffects()).add(added);
    this.terms.receipt.onSavepoint?.(added, this.gasUsed);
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
    if (!this.terms.receipt) throw new Error(`ctx.${method} needs a transaction: only execute may call it`);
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
