import { formatResult, formatWrites, parseWrites } from '@pawl/actors';
import type { AppRun, AppStorage, BlockContext, RunStop, Setup } from '@pawl/actors';
import { unsequencedTx } from './app-tx';
import { Call, type ChainContext } from './call';
import type { App } from './define-app';
import type { KeptEffects } from './effects';
import { MAX_SETUP_WRITE_BYTES, MAX_TX_EFFECT_BYTES, STATE_CACHE_BYTES } from './limits';
import { reasonOf } from './reason';
import { RunState } from './run-state';
import { splitFrames } from './split-frames';
import { StateCache } from './state-cache';

/** Takes a run's results as each one is finished. */
export interface ResultSink {
  readonly bytes: number;
  append(line: string): void;
  /** What to keep of the transaction in hand, should its thread die. */
  savepoint(kept: KeptEffects, gasUsed: number): void;
}

export interface EngineOptions extends ChainContext {
  readonly cacheBytes?: number;
}

/** Runs an app over storage. It knows no threads or clocks, so the worker, tests and simulations share it. */
export class Engine {
  private readonly chain: ChainContext;
  private readonly cacheBytes: number;
  /** A cache of the state after all transactions below `index`. */
  private cached: { readonly cache: StateCache; index: number } | null = null;
  /** Null unless a transaction is running. */
  private afterTransaction: (() => void)[] | null = null;

  constructor(
    private readonly app: App<unknown>,
    private readonly storage: AppStorage,
    { chain, origin, params, cacheBytes = STATE_CACHE_BYTES }: EngineOptions,
  ) {
    this.chain = {
      chain,
      origin,
      params: JSON.parse(JSON.stringify(params), (_, value) => Object.freeze(value) as unknown),
    };
    this.cacheBytes = cacheBytes;
  }

  /** The hook's writes, as `formatWrites` gives them. Throws what the hook threw. */
  async setUp(setup: Setup, block: BlockContext): Promise<string> {
    const state = new RunState(new StateCache(this.cacheBytes), this.storage);
    // Genesis starts from nothing, and a cache that knows it saves a read for each new key.
    if (setup.hook === 'genesis') await state.cache.warm(this.storage);
    const call = new Call(this.chain, state, { block, maxBytes: MAX_SETUP_WRITE_BYTES, receipt: null });
    const verdict = await call.run(async (ctx) => {
      await (setup.hook === 'genesis' ? this.app.genesis?.(ctx) : this.app.migrate?.(ctx, setup.from));
    });
    if (verdict.kind === 'succeeded') return formatWrites(call.effects.writes);
    if (verdict.kind === 'stalled') throw new Error(verdict.detail);
    throw verdict.kind === 'reverted' && verdict.code !== 'app' ? new Error(verdict.reason) : call.thrown;
  }

  /** Begins to fill the cache ahead of a first run from `start`. Storage must hold block 0. */
  warm(start: number): void {
    if (!this.cached) this.cacheFor(start);
  }

  /** `isOverdue` ends the run after any transaction. */
  async execute(run: AppRun, sink: ResultSink, isOverdue?: () => boolean): Promise<RunStop> {
    const cached = this.cacheFor(run.start);
    const state = new RunState(cached.cache, this.storage);
    if (run.setupWrites) state.apply(parseWrites(run.setupWrites));
    const onSavepoint = sink.savepoint.bind(sink);
    let { gasLeft, firstLogIndex } = run;

    for (const body of splitFrames(run.frames)) {
      const { index } = cached;
      const { id, text, json } = unsequencedTx(body);
      const call = new Call(this.chain, state, {
        block: run.block,
        maxBytes: MAX_TX_EFFECT_BYTES,
        receipt: { firstLogIndex, gasLeft, maxGas: run.maxGas, onSavepoint },
      });
      this.afterTransaction = [];
      const verdict = await call.run((ctx) => this.app.execute({ index, id, body, text, json }, ctx));
      for (const resume of this.afterTransaction) resume();
      this.afterTransaction = null;
      if (verdict.kind === 'block_full' || verdict.kind === 'stalled') {
        // Setup writes are journaled only with a first result.
        if (run.setupWrites && index === run.start) this.dropCache();
        return verdict;
      }

      const succeeded = verdict.kind === 'succeeded';
      const { writes, logsJson, consumedJson } = succeeded ? call.effects : call.saved;
      sink.append(
        formatResult({
          index,
          id,
          code: succeeded ? null : verdict.code,
          reason: succeeded ? null : verdict.reason,
          outputJson: succeeded ? verdict.outputJson : 'null',
          gasUsed: call.gasUsed,
          logsJson,
          consumedJson,
          writes,
        }),
      );
      state.apply(writes);
      cached.index++;
      gasLeft -= call.gasUsed;
      firstLogIndex += logsJson.length;
      if (gasLeft === 0 || sink.bytes >= run.maxResultBytes || isOverdue?.()) break;
    }
    return { kind: 'done' };
  }

  /** A run that starts elsewhere means that cached writes were never journaled, or that others were. */
  private cacheFor(start: number): { readonly cache: StateCache; index: number } {
    if (this.cached?.index === start) return this.cached;
    this.dropCache();
    this.cached = { cache: new StateCache(this.cacheBytes), index: start };
    void this.cached.cache.warm(this.storage, () => this.betweenTransactions());
    return this.cached;
  }

  /** Warming waits here, so that no transaction's time pays for more than a page of it. */
  private async betweenTransactions(): Promise<void> {
    const waiting = this.afterTransaction;
    if (waiting) await new Promise<void>((resume) => waiting.push(resume));
  }

  private dropCache(): void {
    this.cached?.cache.stopWarming();
    this.cached = null;
  }
}

/** Why the app refuses this body, or null if it does not. */
export async function refusalOf(app: App<unknown>, body: Uint8Array): Promise<string | null> {
  try {
    await app.check?.(unsequencedTx(body));
    return null;
  } catch (thrown) {
    return reasonOf(thrown);
  }
}
