import {
  formatResult,
  formatWrites,
  hasSystemPrefix,
  needsSystemTxs,
  parseWrites,
  splitWrites,
} from '@pawl/actors';
import type { AppRun, AppStorage, BlockContext, RunStop, Setup } from '@pawl/actors';
import type { App, ChainContext } from '../define-app';
import { MAX_SETUP_WRITE_BYTES, MAX_TX_EFFECT_BYTES } from '../limits';
import { traitsOf } from '../loading/app-shape';
import { bodiesOf, idsOf } from '../packed-run';
import { AppState, type Finding } from '../state/app-state';
import { PassingState } from '../state/passing-state';
import { Reads } from '../state/reads';
import { SystemState } from '../system/system-state';
import { executeSystemTx } from '../system/system-tx';
import { admit, prepare, type Admission } from './admit';
import { sequencedTx, unsequencedTx } from './app-tx';
import { Call, type CallTerms, type Verdict } from './call';
import { NO_EFFECTS, type KeptEffects } from './effects';
import { isRevert, type Prepared } from './prepared';
import { runQuery, type QueryCall, type QueryOutcome } from './query';
import { RehearsedCall } from './rehearsed-call';

const SETUP_WRITES_AT_ONCE = 1000;

/** A run, with the work that was done ahead of it. */
export interface PreparedRun extends Omit<AppRun, 'upcoming'> {
  /** One for each transaction, if the app has `prepare`. */
  readonly prepared: readonly Prepared[] | null;
  readonly findings: readonly Finding[];
}

/** Takes a run's results as each one is finished. */
export interface ResultSink {
  readonly bytes: number;
  append(line: string): void;
  /** Is called between the pieces of work that come before the first transaction, and are not its own. */
  step?(): void;
  /** Is called just before the first transaction. */
  begin?(): void;
  /** What more to keep of the transaction in hand, should its process die. */
  readonly savepoint?: (added: KeptEffects, gasUsed: number, isSpending: boolean) => void;
  /** Ends the run after any transaction. */
  isOverdue?(): boolean;
}

export interface RunReport {
  readonly stop: RunStop;
  /** How long the run waited for state that was not cached. */
  readonly waitedMs: number;
  /** How many of the run's findings were new to the cache. */
  readonly sparedReads: number;
}

/** What of a chain's config and history decides how its app is run. */
export interface ChainRules extends ChainContext<unknown> {
  /** Unless this is given, a chain has system transactions if its app has a hook for them. */
  readonly hasSystemTxs?: boolean;
  readonly hasMempool?: boolean;
}

export interface EngineOptions extends ChainRules {
  readonly cacheBytes: number;
  readonly now?: () => number;
  /** Is awaited after each page that is loaded in the background. */
  readonly paceWarming?: () => Promise<void>;
}

/** Runs an app over storage. It knows no processes or timers, so an app's process and `testApp` share it. */
export class Engine {
  readonly reads: Reads;
  private readonly chain: ChainContext<unknown>;
  private state: AppState | null = null;
  private warmed: AppState | null = null;
  /** It lasts as long as `state`. */
  private system: SystemState;
  /** Null unless a transaction is running. */
  private afterTransaction: (() => void)[] | null = null;

  constructor(
    private readonly app: App<unknown>,
    private readonly storage: AppStorage,
    private readonly options: EngineOptions,
  ) {
    const { chain, origin, params } = options;
    this.reads = new Reads(storage, options.hasSystemTxs ?? needsSystemTxs(traitsOf(app).hooks));
    this.system = new SystemState(storage);
    this.chain = {
      chain,
      origin,
      params: JSON.parse(JSON.stringify(params), (_, value) => Object.freeze(value) as unknown),
    };
  }

  /** The hook's writes, as `formatWrites` gives them. Throws what the hook threw. */
  async setUp(setup: Setup, block: BlockContext): Promise<string> {
    const state = new AppState(this.reads, this.options.cacheBytes);
    // Genesis starts from nothing, and a cache that knows it saves a read for each new key.
    if (setup.hook === 'genesis') await state.warm();
    const call = new Call(this.chain, state, {
      block,
      maxBytes: MAX_SETUP_WRITE_BYTES,
      timerSetting: this.timerSetting(setup.start),
      receipt: null,
    });
    const verdict = await call.run(async (ctx) => {
      await (setup.hook === 'genesis' ? this.app.genesis?.(ctx) : this.app.migrate?.(ctx, setup.from));
    });
    if (verdict.kind === 'succeeded') return formatWrites(call.effects.writes);
    if (verdict.kind === 'stalled') throw new Error(verdict.detail);
    throw verdict.kind === 'reverted' && verdict.code !== 'app' ? new Error(verdict.reason) : call.thrown;
  }

  /** Begins to fill the cache for a run from `start`, unless it has begun. Storage must hold all before that. */
  warm(start: number): void {
    const state = this.stateAt(start);
    if (this.warmed === state) return;
    this.warmed = state;
    void state.warm(() => this.betweenTransactions());
  }

  async execute(run: PreparedRun, sink: ResultSink): Promise<RunReport> {
    const state = this.stateAt(run.start);
    state.beginRun();
    this.system.beginRun();
    let sparedReads = 0;
    for (const finding of run.findings) {
      sparedReads += state.learn(finding);
      sink.step?.();
    }
    for (const piece of run.setupWrites ? splitWrites(run.setupWrites, SETUP_WRITES_AT_ONCE) : []) {
      state.apply(parseWrites(piece), this.applyToSystem);
      sink.step?.();
    }
    sink.begin?.();
    const waitedBefore = state.waitedMs;
    const stop = await this.executeEach(run, state, sink);
    // Setup writes are journaled only with a first result.
    if (run.setupWrites && state.index === run.start) this.dropState();
    return { stop, sparedReads, waitedMs: state.waitedMs - waitedBefore };
  }

  /** Runs `prepare` for a run of one transaction, where that was not done ahead. */
  async prepareFirst(run: PreparedRun): Promise<PreparedRun> {
    const [body] = bodiesOf(run);
    const prepared =
      body && !this.looksOwn(body) && (await prepare(this.app, this.chain, unsequencedTx(body)));
    return prepared ? { ...run, prepared: [prepared] } : run;
  }

  /** For bodies that are admitted together, which share what they read. `onHook` is called as each hook begins. */
  admitter(withCheck: boolean, onHook?: () => void): (body: Uint8Array) => Promise<Admission> {
    const { hasMempool = false } = this.options;
    const terms = withCheck ? { state: new PassingState(this.reads), hasMempool } : null;
    return (body) => admit(this.app, this.chain, body, terms, onHook);
  }

  query(call: QueryCall): Promise<QueryOutcome> {
    return runQuery(this.app, this.chain, new PassingState(this.reads), call);
  }

  /** Runs all of a run's transactions at once, for the sake of what they read. All that they do is thrown away. */
  rehearse(run: PreparedRun): (Promise<void> | undefined)[] {
    const state = new PassingState(this.reads);
    const ids = idsOf(run, 'hex');
    return bodiesOf(run).map((body, at) => {
      const packed = run.prepared?.[at];
      if ((packed && isRevert(packed)) || this.looksOwn(body)) return undefined;
      const call = new RehearsedCall(this.chain, state, run.block);
      return call.run((ctx) =>
        this.app.execute(sequencedTx(run.start + at, ids[at] as string, body, packed), ctx),
      );
    });
  }

  private async executeEach(run: PreparedRun, state: AppState, sink: ResultSink): Promise<RunStop> {
    let { gasLeft, firstLogIndex } = run;
    const ids = idsOf(run, 'hex');
    for (const [at, body] of bodiesOf(run).entries()) {
      const { index } = state;
      const [id, packed] = [ids[at] as string, run.prepared?.[at]];
      const terms: CallTerms = {
        block: run.block,
        maxBytes: MAX_TX_EFFECT_BYTES,
        timerSetting: this.timerSetting(index),
        receipt: { firstLogIndex, gasLeft, maxGas: run.maxGas, onSavepoint: sink.savepoint },
      };
      const call = new Call(this.chain, state, terms);
      this.afterTransaction = [];
      const verdict = await (this.looksOwn(body)
        ? this.executeLookingOwn(call, index, id, body)
        : this.executeOrdinary(call, index, id, body, packed));
      for (const resume of this.afterTransaction) resume();
      this.afterTransaction = null;
      if (verdict.kind === 'block_full' || verdict.kind === 'stalled') return verdict;

      const succeeded = verdict.kind === 'succeeded';
      const { writes, logsJson, consumedJson } = succeeded ? call.effects : (call.saved ?? NO_EFFECTS);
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
      state.apply(writes, this.applyToSystem);
      state.index++;
      gasLeft -= call.gasUsed;
      firstLogIndex += logsJson.length;
      if (gasLeft === 0 || sink.bytes >= run.maxResultBytes || sink.isOverdue?.()) break;
    }
    return { kind: 'done' };
  }

  private executeOrdinary(
    call: Call,
    index: number,
    id: string,
    body: Uint8Array,
    packed: Prepared | undefined,
  ): Verdict | Promise<Verdict> {
    if (packed && isRevert(packed)) return packed;
    return call.run((ctx) => this.app.execute(sequencedTx(index, id, body, packed), ctx));
  }

  /** Only its index tells a system transaction from a body that was sequenced before activation. So neither was prepared. */
  private async executeLookingOwn(call: Call, index: number, id: string, body: Uint8Array): Promise<Verdict> {
    const { app, chain, system: state } = this;
    const activation = await state.activation(call).catch(() => null);
    if (activation && index >= activation.index)
      return call.run((ctx) => executeSystemTx(body, activation.salt, { app, state, call, ctx }));
    return (
      call.ruling ??
      this.executeOrdinary(
        call,
        index,
        id,
        body,
        (await prepare(app, chain, unsequencedTx(body, id))) ?? undefined,
      )
    );
  }

  private looksOwn(body: Uint8Array): boolean {
    return this.reads.hidesReserved && hasSystemPrefix(body);
  }

  private timerSetting(index: number): number | null {
    return this.app.onTimer && this.reads.hidesReserved ? index : null;
  }

  private readonly applyToSystem = (key: string, json: string): void => this.system.apply(key, json);

  /** A run that starts elsewhere means that cached writes were never journaled, or that others were. */
  private stateAt(start: number): AppState {
    if (this.state?.index === start) return this.state;
    this.dropState();
    return (this.state = new AppState(this.reads, this.options.cacheBytes, start, this.options.now));
  }

  /** Warming waits here, so that no transaction's time pays for more than a page of it. */
  private async betweenTransactions(): Promise<void> {
    await this.options.paceWarming?.();
    const waiting = this.afterTransaction;
    if (waiting) await new Promise<void>((resume) => waiting.push(resume));
  }

  private dropState(): void {
    this.state?.stopWarming();
    this.state = this.warmed = null;
    this.system = new SystemState(this.storage);
  }
}
