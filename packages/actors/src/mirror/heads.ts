import { DamageError } from '@pawl/runtime';
import type { LogName } from '../gatherer/events';
import { witnessedHead } from '../gatherer/witnessed';
import { checkedTo, compareBatch, compareBlock, compareTree } from './forks';
import type { Mirroring } from './mirroring';
import type { MirrorHost } from './ports';
import type { SignedTree } from './source';
import type { Source } from './sources';

/** While the operator answers well, other mirrors can seldom add anything. They are asked once in this many polls. */
const STANDBY_POLLS = 8;

/** Learns how far each source has come, and holds its heads against what is stored. No source waits for another. */
export class HeadPoller {
  /** The sources that are being asked, each with whether it must be asked once more after that. */
  private readonly inFlight = new Map<Source, boolean>();
  /** When each source was last asked for its cosigned checkpoints, which no witness request waits for. */
  private readonly askedAt = new Map<Source, number>();

  constructor(
    private readonly host: MirrorHost,
    private readonly mirroring: Mirroring,
  ) {}

  /** Resolves once the sources that were not being asked already have answered. */
  async poll(): Promise<void> {
    const { all } = this.mirroring.sources;
    const isServed = all.some(
      (source) => source.isMirror === false && source.failures.size + source.slow.size === 0,
    );
    const due = all.filter(
      (source) => !isServed || !source.isMirror || this.pollsSince(source) >= STANDBY_POLLS,
    );
    await Promise.all(due.map((source) => this.pollOne(source)));
  }

  private pollsSince(source: Source): number {
    const { clock, mirror } = this.host;
    return (clock.monotonic() - (this.askedAt.get(source) ?? -Infinity)) / mirror.pollMs;
  }

  private async pollOne(source: Source): Promise<void> {
    const { mirroring, inFlight, host } = this;
    if (inFlight.has(source)) return void inFlight.set(source, true);
    do {
      inFlight.set(source, false);
      const asking = mirroring.sources.ask(source, 'heads', () => this.readHeads(source));
      // The machine may have moved on, and would not hear of damage.
      await mirroring.orHalt(asking).catch((error: unknown) => host.log.journal.fail(error as DamageError));
    } while (inFlight.get(source) && !source.failures.has('heads') && !mirroring.halted);
    inFlight.delete(source);
  }

  /** Each head counts as soon as it is in, so that a source which withholds one still gives the others. */
  private async readHeads(source: Source): Promise<void> {
    const { host, mirroring } = this;
    const { api } = source;
    async function read<Head extends 'batches' | 'blocks' | 'blockLog' | 'witnessedTxs' | 'witnessedBlocks'>(
      head: Head,
      none: Source[Head],
      ask: () => Promise<Source[Head]>,
    ): Promise<void> {
      let now = none;
      try {
        now = await ask();
      } finally {
        const isNews = JSON.stringify(now) !== JSON.stringify(source[head]);
        source[head] = now;
        if (isNews) mirroring.news++;
        if (isNews) mirroring.changed();
      }
    }
    const policy = host.config.chains[host.chain]?.witnesses?.policy;
    async function witnessed(name: LogName): Promise<SignedTree | null> {
      const isCurrent = witnessedHead(host, host.chain, name)?.size === checkedTo(host, name);
      return !policy || isCurrent ? null : api.witnessedHead(name, policy);
    }
    const isFull = this.pollsSince(source) >= 1 || source.failures.has('heads');
    if (isFull) this.askedAt.set(source, host.clock.monotonic());
    const outcomes = await Promise.allSettled([
      read('batches', 0, async () => {
        const batch = await api.latestBatch();
        await mirroring.orHalt(compareBatch(host, batch));
        return batch.number + 1;
      }),
      read('blocks', 0, async () => {
        const block = await api.latestBlock();
        await mirroring.orHalt(compareBlock(host, block));
        return block.number + 1;
      }),
      read('blockLog', null, async () => {
        const tree = await api.blockLogHead();
        await mirroring.orHalt(compareTree(host, 'blocks', tree));
        return tree;
      }),
      isFull && read('witnessedTxs', null, () => witnessed('txs')),
      isFull && read('witnessedBlocks', null, () => witnessed('blocks')),
      source.isMirror ?? api.isMirror().then((isMirror) => (source.isMirror = isMirror)),
    ]);
    const errors = outcomes.flatMap((each) => (each.status === 'rejected' ? [each.reason as Error] : []));
    if (errors.length === 0) return;
    // A mirror that takes over has been away meanwhile.
    source.isMirror = null;
    throw errors.find((error) => error instanceof DamageError) ?? (errors[0] as Error);
  }
}
