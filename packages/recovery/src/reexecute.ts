import { blockProducer, parseResults, receiptOf } from '@pawl/actors';
import type {
  AppIdentity,
  BlockOpened,
  BlockProducerEvent,
  StateWrite,
  StoredResult,
  TxsExecuted,
} from '@pawl/actors';
import { withScratchStore } from '@pawl/journal';
import type { Receipt } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import { scanEvents } from './history';
import type { OnProgress } from './problem';
import { ScratchApp, type Result, type ScratchAppOptions } from './scratch-app';
import { openStoppedNode } from './stopped-node';

/** These say how things stood at the time, which no later execution can know. */
const TAKEN_FROM_JOURNAL: readonly Receipt['code'][] = ['timeout', 'not_yet', 'no_such_log'];

export interface ReexecuteOptions extends ScratchAppOptions {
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
    return await withScratchStore(async (state) => {
      const scratch = new ScratchApp(node, state, options);
      try {
        return await new Comparison(scratch, await scratch.identity()).over(node.log, options);
      } finally {
        scratch.unload();
      }
    });
  } finally {
    await node.close();
  }
}

class Comparison {
  private readonly differences = new Map<'own' | 'other', Difference>();
  private readonly otherVersions: { start: number; end: number; app: AppIdentity | null }[] = [];
  private readonly counts = { executed: 0, takenFromJournal: 0, ownBlocks: 0 };
  /** The app of the block in hand, and the last that any block had. */
  private ranUnder: AppIdentity | null = null;
  private lastApp: AppIdentity | null = null;
  private executedTo = 0;

  constructor(
    private readonly scratch: ScratchApp,
    private readonly app: AppIdentity,
  ) {}

  async over(log: EventLog, { chain, onProgress }: ReexecuteOptions): Promise<ReexecuteReport> {
    await log.read(async (view) => {
      for await (const { offset, event } of scanEvents(view, log.catalog, {
        chain,
        actor: blockProducer.kind,
      })) {
        const fact = event as BlockProducerEvent;
        if (fact.type === 'BlockOpened') await this.open(fact);
        if (fact.type === 'TxsExecuted' && this.ranUnder) await this.execute(fact, this.ranUnder);
        if (fact.type === 'TxsExecuted') this.executedTo = fact.end;
        if (this.differences.has('own')) return;
        onProgress?.(offset, view.offset, `re-executing ${chain}`);
      }
    });
    const { app, otherVersions, differences } = this;
    const { ownBlocks, ...counts } = this.counts;
    const ok = !differences.has(ownBlocks > 0 ? 'own' : 'other');
    return { ok, app, ...counts, otherVersions, differences: [...differences.values()] };
  }

  private async open(opened: BlockOpened): Promise<void> {
    const { number, app } = opened;
    const { lastApp } = this;
    [this.ranUnder, this.lastApp] = [app, app ?? lastApp];
    const stored = await this.scratch.open(opened);
    const last = this.otherVersions.at(-1);
    if (isSame(app, this.app)) this.counts.ownBlocks++;
    else if (last?.end === number && isSame(last.app, app)) last.end++;
    else this.otherVersions.push({ start: number, end: number + 1, app });

    if (isSame(app, this.app) && !isSame(lastApp, this.app)) {
      const start = this.executedTo;
      const now = await this.scratch.setUp(
        lastApp ? { hook: 'migrate', from: lastApp.version, start } : { hook: 'genesis', start },
      );
      const outcomes = { stored: outcomeOf(null, stored), now: outcomeOf(null, now) };
      if (textOf(now) !== textOf(stored))
        this.differences.set('own', { block: number, index: null, ranUnder: this.app, ...outcomes });
    }
    await this.scratch.write(stored);
  }

  private async execute({ block, results }: TxsExecuted, ranUnder: AppIdentity): Promise<void> {
    const side = isSame(ranUnder, this.app) ? 'own' : 'other';
    const rest = parseResults(results).map((result): Result => ({ ...result, receipt: receiptOf(result) }));
    for (let next = rest[0]; next && !this.differences.has(side); next = rest[0]) {
      const agreed = await this.agreeing(next, rest);
      if (typeof agreed === 'number') await this.scratch.advance(rest.splice(0, agreed));
      else {
        const stored = outcomeOf(next.receipt, next.writes);
        this.differences.set(side, { block, index: next.receipt.index, ranUnder, stored, now: agreed });
        this.scratch.unload();
      }
    }
    if (rest.length > 0) await this.scratch.advance(rest);
  }

  /** How many results, from the first on, stand. If not even that one does, what it is now. */
  private async agreeing(first: Result, results: readonly Result[]): Promise<number | Outcome> {
    const { index, consumed } = first.receipt;
    const taken = results.findIndex(({ receipt }) => TAKEN_FROM_JOURNAL.includes(receipt.code));
    if (taken === 0) return (this.counts.takenFromJournal++, 1);
    const now = await this.scratch.execute(index, taken < 0 ? results.length : taken);
    const differing = results.findIndex((result, i) => !isSameResult(result, now[i]));
    let agreed = differing < 0 ? results.length : differing;
    // The app may have caught a `not_yet`, for a log that has arrived since.
    if (agreed === 0 && isSameResult(first, (await this.scratch.execute(index, 1, consumed))[0])) agreed = 1;
    this.counts.executed += Math.max(1, agreed);
    return agreed || outcomeOf(now[0] ? receiptOf(now[0]) : null, now[0]?.writes ?? []);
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
