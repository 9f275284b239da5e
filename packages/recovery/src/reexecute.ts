import { blockProducer, parseResults, receiptOf, writesText } from '@pawl/actors';
import type { AppIdentity, BlockProducerEvent, Finding, Opening, Rerun } from '@pawl/actors';
import type { StateWrite, TxsExecuted } from '@pawl/actors';
import { withScratchStore, type ObjectStore } from '@pawl/journal';
import type { Receipt } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import { scanEvents } from './history';
import type { OnProgress } from './problem';
import { ScratchApp, type Result, type ScratchAppOptions } from './scratch-app';
import { openStoppedNode } from './stopped-node';

export interface ReexecuteOptions extends ScratchAppOptions {
  readonly onProgress?: OnProgress;
  readonly objectStore?: ObjectStore | null;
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
  /** Is there if the stored result could be neither confirmed nor refuted, and says why. */
  readonly undecided?: string;
}

export interface ReexecuteReport {
  /** Another version may well give other results, so its blocks decide only if there are no others. */
  readonly ok: boolean;
  readonly app: AppIdentity;
  readonly executed: number;
  /** Reverts that stand although the app did not give them now: a plausible timeout or lack of memory, or an accepted one. */
  readonly takenFromJournal: number;
  /** Blocks that a mirror without an app stored. They lack each transaction's own writes, and are not run. */
  readonly copiedBlocks: number;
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
  const node = await openStoppedNode(data, undefined, options.objectStore);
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
  private readonly counts = { executed: 0, takenFromJournal: 0, copiedBlocks: 0, ownBlocks: 0 };
  /** The app of the block in hand, and the last that any block had. */
  private ranUnder: AppIdentity | null = null;
  private lastApp: AppIdentity | null = null;
  private executedTo = 0;
  /** Null unless the block in hand is run. */
  private rerun: Rerun | null = null;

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
        if (fact.type === 'BlockOpened' || fact.type === 'BlockCopied') await this.open(fact);
        if (fact.type === 'TxsExecuted' && this.ranUnder && this.rerun)
          await this.execute(fact, this.ranUnder, this.rerun);
        if (fact.type === 'TxsExecuted') this.executedTo = fact.end;
        if (this.differences.has('own')) return;
        onProgress?.(offset, view.offset, `re-executing ${chain}`);
      }
    });
    const { app, otherVersions, differences } = this;
    const { ownBlocks, ...counts } = this.counts;
    const ranNothing = counts.copiedBlocks > 0 && ownBlocks === 0 && otherVersions.length === 0;
    const ok = !ranNothing && !differences.has(ownBlocks > 0 ? 'own' : 'other');
    return { ok, app, ...counts, otherVersions, differences: [...differences.values()] };
  }

  private async open(opened: Opening): Promise<void> {
    const { number, app } = opened;
    const { lastApp } = this;
    [this.ranUnder, this.lastApp] = [app, app ?? lastApp];
    const stored = await this.scratch.open(opened);
    this.rerun = opened.type === 'BlockOpened' ? this.scratch.rerun() : null;
    if (!this.rerun) return (this.counts.copiedBlocks++, this.scratch.write(stored));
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
      if (writesText(now) !== writesText(stored))
        this.differences.set('own', { block: number, index: null, ranUnder: this.app, ...outcomes });
    }
    await this.scratch.write(stored);
  }

  private async execute({ block, results }: TxsExecuted, ranUnder: AppIdentity, rerun: Rerun): Promise<void> {
    const side = isSame(ranUnder, this.app) ? 'own' : 'other';
    const rest = parseResults(results).map((result): Result => ({ ...result, receipt: receiptOf(result) }));
    for (let next = rest[0]; next && !this.differences.has(side); next = rest[0]) {
      const { index } = next.receipt;
      const found = await this.check(rerun, index, rest);
      if (found.kind === 'agreed') {
        this.counts[found.excuse ? 'takenFromJournal' : 'executed'] += found.results.length;
        await this.scratch.advance(rest.splice(0, found.results.length));
        continue;
      }
      const own = found.kind === 'differs' ? found.own : null;
      this.counts.executed++;
      this.differences.set(side, {
        block,
        index,
        ranUnder,
        stored: outcomeOf(next.receipt, next.writes),
        now: outcomeOf(own && receiptOf(own), own?.writes ?? []),
        ...(found.kind === 'undecided' && { undecided: found.why }),
      });
      this.scratch.unload();
    }
    if (rest.length > 0) await this.scratch.advance(rest);
  }

  /** A transaction that times out here is tried again with more time, for as long as there is more to give. */
  private async check(rerun: Rerun, start: number, results: readonly Result[]): Promise<Finding> {
    for (;;) {
      const { patience } = rerun;
      const found = await rerun.next(results, (count) => this.scratch.runOf(start, count));
      if (found.kind !== 'undecided' || rerun.patience === patience) return found;
    }
  }
}

function isSame(a: AppIdentity | null, b: AppIdentity | null): boolean {
  return a?.name === b?.name && a?.version === b?.version;
}

function outcomeOf(receipt: Receipt | null, writes: readonly StateWrite[]): Outcome {
  return {
    receipt,
    writes: Object.fromEntries(writes.map(([key, json]) => [key, JSON.parse(json) as unknown])),
  };
}
