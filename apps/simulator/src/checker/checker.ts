import { headsOf, lastSealed, progressOf } from '@pawl/actors';
import type { BatchSigned, BlockSealed, BlocksLogged, LogRef, TxsSequenced } from '@pawl/actors';
import type { Config, Node } from '@pawl/node';
import type { BlockConfig } from '@pawl/protocol';
import type { JournalEvent } from '@pawl/runtime';
import type { Disk } from '../disk/disk';
import type { FollowedChains } from '../evm/followed';
import type { SettlementNetwork } from '../evm/settlement';
import type { World } from '../world';
import { showLogged } from './block-log';
import { Executions } from './executions';
import { digest, jcs } from './formats';
import { HeadsChecker } from './heads';
import { Shown } from './shown';
import { Submissions } from './submissions';

/** All that the checker knows of one sequenced chain. */
export interface Sequenced {
  readonly shown: Shown;
  readonly submissions: Submissions;
  readonly executions: Executions;
  /** The highest blocks that an operator has settled, or that were sealed under `local` settlement. */
  readonly permitted: { safe: number; finalized: number };
  /** Those, or else the highest that the settlement chain has vouched for. */
  vouched(): { safe: number; finalized: number };
}

/** Watches a node as the keenest subscriber would: whatever can be read counts as shown from that moment. */
export class Checker {
  readonly heads: HeadsChecker;
  readonly sequenced = new Map<string, Sequenced>();
  /** By hash, each set of rules that a block may have opened under. */
  readonly blockConfigs = new Map<string, BlockConfig>();

  /** The chains whose last block must get a state root: in this life, their trees have been neither built nor in trouble. */
  readonly owesRoots = new Set<string>();

  constructor(
    private readonly world: World,
    private readonly disk: Disk,
    private readonly followed: FollowedChains,
    settlements: ReadonlyMap<string, SettlementNetwork>,
  ) {
    this.heads = new HeadsChecker(world, this.sequenced, followed);
    for (const [chain, network] of settlements) {
      const shown = new Shown(world, chain);
      const permitted = { safe: 0, finalized: 0 };
      this.sequenced.set(chain, {
        shown,
        permitted,
        submissions: new Submissions(world, shown),
        executions: new Executions(world, shown, (source) => this.isConsumable(source)),
        vouched: () => ({
          safe: Math.max(permitted.safe, network.vouched.safe),
          finalized: Math.max(permitted.finalized, network.vouched.finalized),
        }),
      });
    }
  }

  of(chain: string): Sequenced {
    return this.sequenced.get(chain) as Sequenced;
  }

  /** Call as soon as a node is open. It must still have all that any earlier one showed. */
  watch(node: Node): void {
    const { config, log } = node;
    const { world, disk } = this;
    if (log.journal.low < disk.syncedOffset)
      world.fail(
        'Acknowledged means durable',
        `offset ${disk.syncedOffset} was synced, and recovery ends at ${log.journal.low}`,
      );
    disk.syncedOffset = log.journal.low;
    this.learn(config);
    this.owesRoots.clear();
    for (const [name, { stateRoots }] of Object.entries(config.chains))
      if (stateRoots) this.owesRoots.add(name);
    this.glance(node);
    for (const chain of Object.keys(config.chains)) {
      const { executed, sealed } = node.chain(chain).progress();
      this.of(chain).executions.forgetFrom(executed);
      if (executed > sealed) world.reach('pending block recovered');
    }
    let seenTo = log.journal.low;
    log.subscribe((entry) => {
      if (entry.offset > seenTo) this.glance(node);
      seenTo = log.journal.low;
      this.hear(entry);
    });
  }

  /** Call as the node takes a new config. */
  reloaded(before: Config, after: Config): void {
    this.learn(after);
    for (const [name, { stateRoots }] of Object.entries(after.chains))
      if (stateRoots && !before.chains[name]) this.owesRoots.add(name);
  }

  /** Reads how far each chain has come. */
  glance(node: Node): void {
    const { config, log } = node;
    const { offset } = log.durable;
    if (offset > this.disk.syncedOffset)
      this.world.fail(
        'Acknowledged means durable',
        `offset ${offset} can be read, and the disk has synced ${this.disk.syncedOffset}`,
      );
    for (const [name, { settlement }] of Object.entries(config.chains)) {
      const { shown, permitted } = this.of(name);
      // A chain that a reload adds has events before callers can ask for it.
      shown.progress(progressOf(log.durable, name), lastSealed(log.durable, name));
      if (settlement.kind === 'local') permitted.safe = permitted.finalized = Math.max(0, shown.lastBlock);
    }
    const names = Object.keys({ ...config.chains, ...config.follow });
    this.heads.see(new Map(names.map((name) => [name, headsOf(log.durable, name)])));
  }

  private hear({ offset, stream, event }: JournalEvent): void {
    const { world, disk } = this;
    const { type } = event;
    world.note('event', `${offset} ${stream} ${type}${detailOf(event)}`);
    world.reachIfListed(type);
    if (['BatchSigned', 'BlockSealed', 'BlocksLogged'].includes(type) && offset > disk.syncedMark)
      world.fail(
        'Checkable',
        `the signature at offset ${offset} can be read, and the high-water file has synced ${disk.syncedMark}`,
      );

    if (type === 'BatchSigned') this.of(stream).shown.batch((event as BatchSigned).batch);
    if (type === 'BlockSealed') this.of(stream).shown.block((event as BlockSealed).block);
    if (type === 'BlocksLogged') this.hearLogged(stream, event as BlocksLogged);
    if (type !== 'TxsSequenced') return;
    const { start, end, ids } = event as TxsSequenced;
    const hex = Buffer.from(ids).toString('hex');
    for (let i = 0; i < end - start; i++)
      this.of(stream).shown.placed(start + i, hex.slice(64 * i, 64 * (i + 1)));
  }

  private hearLogged(chain: string, event: BlocksLogged): void {
    const { shown } = this.of(chain);
    showLogged(shown, event);
    if (event.stateRoot !== null) this.world.reach('state root signed');
    else if (this.owesRoots.has(chain) && event.frontier.size > shown.lastBlock)
      shown.fail('Checkable', `the last block, ${shown.lastBlock}, was logged without a state root`);
  }

  private learn(config: Config): void {
    for (const { app: version, params, block } of Object.values(config.chains)) {
      // A retired chain loads no app.
      for (const app of !version ? [null] : [null, { name: 'simulated', version }]) {
        const rules = { app, params, maxTxs: block.maxTxs, maxBytes: block.maxBytes, maxGas: block.maxGas };
        this.blockConfigs.set(digest(jcs(rules)), rules);
      }
    }
  }

  private isConsumable({ chain, block }: LogRef): boolean {
    return (
      block <=
      (this.followed.named(chain) ? this.heads.crossFinalized(chain) : this.of(chain).shown.lastBlock)
    );
  }
}

/** The numbers that tell one event from the next, for the trace. */
function detailOf(event: object): string {
  type Numbered = { number?: number; start?: number; end?: number };
  const { batch, block, to, first, last } = event as Record<
    'batch' | 'block' | 'to',
    Numbered | number | undefined
  > & { first?: number; last?: number };
  const { number, start, end } = ([batch, block, to].find((each) => typeof each === 'object') ??
    event) as Numbered;
  const range = start === undefined ? '' : ` [${start}, ${end})`;
  return `${number === undefined ? '' : ` ${number}`}${range}${first === undefined ? '' : ` ${first} to ${last}`}`;
}
