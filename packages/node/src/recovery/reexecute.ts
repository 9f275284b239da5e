import {
  blockProducer,
  MAX_RUN_RESULT_BYTES,
  parseResults,
  projectState,
  readStatePage,
  readStateValue,
  receiptOf,
  sequencer,
} from '@pawl/actors';
import type {
  AppIdentity,
  BlockOpened,
  BlockProducerEvent,
  StateWrite,
  StoredResult,
  TxsExecuted,
} from '@pawl/actors';
import { parseWrites } from '@pawl/actors';
import { withScratchStore, withSnapshot, type Store } from '@pawl/journal';
import type { BlockConfig, Receipt } from '@pawl/protocol';
import { startAppRunner, type AppRunner, type AppStorage } from '../app';
import { ConfigError } from '../config/types';
import type { Core } from '../core';
import { readSourceLog } from '../queries/source-logs';
import { scanEvents } from './history';
import type { OnProgress } from './problem';
import { openStoppedNode } from './stopped-node';

/** Far above a usual limit, so that a slow machine is not taken for another result. */
const LEAST_TIMEOUT_MS = 10_000;
/** These say how things stood at the time, which no second run can know. */
const TAKEN_FROM_JOURNAL: readonly Receipt['code'][] = ['timeout', 'not_yet', 'no_such_log'];

export interface ReexecuteOptions {
  readonly chain: string;
  readonly app: string;
  readonly txTimeoutMs: number;
  readonly onProgress?: OnProgress;
}

export interface Outcome {
  /** Null for `genesis` and `migrate`, and for a transaction that no longer fits its block's gas. */
  readonly receipt: Receipt | null;
  readonly writes: Readonly<Record<string, unknown>>;
}

export interface Difference {
  readonly block: number;
  /** Null for `genesis` and `migrate`. */
  readonly index: number | null;
  readonly ranUnder: AppIdentity;
  readonly stored: Outcome;
  readonly now: Outcome;
}

export interface ReexecuteReport {
  /** Another version may well give other results, so its blocks decide only if there are no others. */
  readonly ok: boolean;
  readonly app: AppIdentity;
  readonly executed: number;
  readonly takenFromJournal: number;
  /** The blocks from `start` up to `end` ran under `app`: another version, or null for none. */
  readonly otherVersions: readonly {
    readonly start: number;
    readonly end: number;
    readonly app: AppIdentity | null;
  }[];
  /** The first in another version's blocks, and the first in the app's own. */
  readonly differences: readonly Difference[];
}

/** Runs an app over a stopped directory's transactions, each against the state that the journal gave it. */
export async function reexecute(data: string, options: ReexecuteOptions): Promise<ReexecuteReport> {
  const node = await openStoppedNode(data);
  try {
    return await withScratchStore((state) => new Reexecution(node.core, state, options).run());
  } finally {
    await node.close();
  }
}

class Reexecution {
  private readonly differences = new Map<'own' | 'other', Difference>();
  private readonly otherVersions: { start: number; end: number; app: AppIdentity | null }[] = [];
  private readonly counts = { executed: 0, takenFromJournal: 0, ownBlocks: 0 };
  private runner: AppRunner | null = null;
  private config: BlockConfig | null = null;
  private block = { number: 0, timestamp: 0, gasUsed: 0, logCount: 0 };
  private lastApp = blockProducer.initial.app;

  constructor(
    private readonly core: Core,
    private readonly state: Store,
    private readonly options: ReexecuteOptions,
  ) {}

  async run(): Promise<ReexecuteReport> {
    const { log } = this.core;
    const { chain, onProgress } = this.options;
    try {
      const { identity: app } = await this.load();
      await log.read(async (view) => {
        for await (const { offset, event } of scanEvents(view, log.catalog, {
          chain,
          actor: blockProducer.kind,
        })) {
          const fact = event as BlockProducerEvent;
          if (fact.type === 'BlockOpened') await this.open(fact, app);
          if (fact.type === 'TxsExecuted' && this.config?.app) await this.execute(fact, this.config.app, app);
          if (this.differences.has('own')) return;
          onProgress?.(offset, view.offset, `re-executing ${chain}`);
        }
      });
      const { ownBlocks, ...counts } = this.counts;
      const ok = !this.differences.has(ownBlocks > 0 ? 'own' : 'other');
      return {
        ok,
        app,
        ...counts,
        otherVersions: this.otherVersions,
        differences: [...this.differences.values()],
      };
    } finally {
      this.runner?.close();
    }
  }

  /** A runner has its `params` for good, and caches its own writes. */
  private async load(): Promise<AppRunner> {
    const { chain, app, txTimeoutMs } = this.options;
    const { identity } = this.core.log.durable.of(sequencer, chain);
    if (!identity)
      throw new ConfigError(`The data directory has no sequenced chain ${JSON.stringify(chain)}`);
    const storage: AppStorage = {
      get: (key) => withSnapshot(this.state, (reader) => readStateValue(reader, chain, key)),
      list: (range) => withSnapshot(this.state, (reader) => readStatePage(reader, chain, range)),
      readLog: (ref) => readSourceLog(this.core, ref),
    };
    return (this.runner ??= await startAppRunner({
      file: app,
      chain,
      origin: identity.origin,
      params: this.config?.params ?? {},
      txTimeoutMs: Math.max(LEAST_TIMEOUT_MS, txTimeoutMs),
      storage,
      log: () => undefined,
    }));
  }

  private unload(): void {
    this.runner?.close();
    this.runner = null;
  }

  private async open(
    { number, timestamp, app, newConfig, setupWrites }: BlockOpened,
    own: AppIdentity,
  ): Promise<void> {
    this.block = { number, timestamp, gasUsed: 0, logCount: 0 };
    if (newConfig) this.unload();
    this.config = newConfig ?? this.config;
    const stored = parseWrites(setupWrites);
    const last = this.otherVersions.at(-1);
    if (isSame(app, own)) this.counts.ownBlocks++;
    else if (last?.end === number && isSame(last.app, app)) last.end++;
    else this.otherVersions.push({ start: number, end: number + 1, app });

    if (isSame(app, own) && !isSame(this.lastApp, own)) {
      const setup = this.lastApp
        ? ({ hook: 'migrate', from: this.lastApp.version } as const)
        : ({ hook: 'genesis' } as const);
      const now = parseWrites(await (await this.load()).setUp(setup, { number, timestamp }));
      if (textOf(now) !== textOf(stored))
        this.differences.set('own', {
          block: number,
          index: null,
          ranUnder: own,
          stored: outcomeOf(null, stored),
          now: outcomeOf(null, now),
        });
    }
    this.lastApp = app ?? this.lastApp;
    await this.state.commit(projectState(this.options.chain, stored));
  }

  private async execute(
    { start, results }: TxsExecuted,
    ranUnder: AppIdentity,
    own: AppIdentity,
  ): Promise<void> {
    const side = isSame(ranUnder, own) ? 'own' : 'other';
    const stored = parseResults(results).map((result) => ({ ...result, receipt: receiptOf(result) }));
    for (let done = 0; done < stored.length;) {
      const rest = stored.slice(done);
      const taken = rest.findIndex(({ receipt }) => TAKEN_FROM_JOURNAL.includes(receipt.code));
      let count = this.differences.has(side) ? rest.length : 1;
      if (taken === 0) this.counts.takenFromJournal += Number(!this.differences.has(side));
      else if (!this.differences.has(side)) {
        const now = await this.runAgain(start + done, taken < 0 ? rest.length : taken);
        this.counts.executed += now.length;
        count = Math.max(1, now.length);
        const at = rest.slice(0, count).findIndex((result, i) => !isSameResult(result, now[i]));
        const [was, is] = [rest[at], now[at]];
        if (was) {
          const outcomes = {
            stored: outcomeOf(was.receipt, was.writes),
            now: outcomeOf(is ? receiptOf(is) : null, is?.writes ?? []),
          };
          this.differences.set(side, {
            block: this.block.number,
            index: start + done + at,
            ranUnder,
            ...outcomes,
          });
          this.unload();
        }
      }
      await this.apply(rest.slice(0, count));
      done += count;
    }
  }

  /** The results of a prefix of these transactions. */
  private async runAgain(start: number, count: number): Promise<StoredResult[]> {
    const pieces: Uint8Array[] = [];
    for await (const { frames } of this.core.runs.of(this.options.chain).runs(start, start + count))
      pieces.push(frames.bytes);
    const { number, timestamp, gasUsed, logCount } = this.block;
    const maxGas = this.config?.maxGas ?? 0;
    const { results, stop } = await (
      await this.load()
    ).execute({
      block: { number, timestamp },
      start,
      frames: Buffer.concat(pieces),
      firstLogIndex: logCount,
      gasLeft: maxGas - gasUsed,
      maxGas,
      maxResultBytes: MAX_RUN_RESULT_BYTES,
      setupWrites: null,
    });
    if (stop.kind === 'stalled' && results.length === 0)
      throw new Error(`Transaction ${start} cannot run: ${stop.detail}`);
    return parseResults(results);
  }

  /** Moves on by what the journal says, whatever the app said now. */
  private async apply(results: readonly (StoredResult & { readonly receipt: Receipt })[]): Promise<void> {
    for (const { receipt } of results) {
      this.block.gasUsed += receipt.gasUsed;
      this.block.logCount += receipt.logs.length;
    }
    await this.state.commit(
      projectState(
        this.options.chain,
        results.flatMap(({ writes }) => writes),
      ),
    );
  }
}

function isSame(a: AppIdentity | null, b: AppIdentity | null): boolean {
  return a?.name === b?.name && a?.version === b?.version;
}

function isSameResult(stored: StoredResult, now: StoredResult | undefined): boolean {
  return stored.receiptJson === now?.receiptJson && textOf(stored.writes) === textOf(now.writes);
}

/** The same whatever the order of the writes. */
function textOf(writes: readonly StateWrite[]): string {
  return JSON.stringify([...new Map(writes)].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function outcomeOf(receipt: Receipt | null, writes: readonly StateWrite[]): Outcome {
  return {
    receipt,
    writes: Object.fromEntries(writes.map(([key, json]) => [key, JSON.parse(json) as unknown])),
  };
}
