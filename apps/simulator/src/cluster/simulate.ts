import { blockLog } from '@pawl/actors';
import { parseConfig, type ClusterConfig, type Node } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import { Bucket, objectStoreSettings, unfinishedUploads } from '../bucket';
import { replayDisk } from '../checker/audit';
import { StateTree } from '../checker/formats';
import { rememberingSigner } from '../signer';
import type { Outcome, Simulation } from '../simulate';
import { isAtRest } from '../unfinished';
import { World } from '../world';
import { CLUSTER_FAULTS } from './faults';
import { HANG_LIMIT_MS, MemberHost, type Cluster } from './host';
import { Ledger } from './ledger';
import { LEASE_MS } from './network';
import { Store } from './store';
import { strikeAtOffers, transfer } from './transfer';

const STORM = { ticks: [15, 25, 40], maxTickMs: 300 };
const CALM = { tickMs: 100, limitMs: 60_000 };
const RETRY_MS = 200;
/** How long a client waits for a member that does not answer. */
const SILENCE_MS = LEASE_MS / 2;

/** Three members under a storm of work and faults, then a calm in which one must lead and all must agree. */
export class ClusterSimulation implements Simulation, Cluster {
  readonly world: World;
  readonly store: Store;
  readonly bucket: Bucket;
  readonly ledger: Ledger;
  readonly hosts: readonly MemberHost[];
  readonly signer = rememberingSigner();
  private readonly hasApp: boolean;
  private sent = 0;
  private unanswered = 0;
  private answers = 0;
  private lastLeader: MemberHost | undefined;
  private hasLostDisk = false;

  constructor(seed: number) {
    const world = (this.world = new World(seed, CLUSTER_FAULTS));
    const { random } = world;
    this.store = new Store(world);
    this.bucket = new Bucket(world);
    this.ledger = new Ledger(world);
    this.hasApp = random.chance(0.5);
    const main = {
      ...(this.hasApp && { app: 'counting', inbox: [{ chain: 'main', topic: 'sent' }] }),
      batch: { maxDelayMs: random.pick([0, 300]) },
      block: { timeMs: random.pick([50, 500]) },
      stateRoots: { everyMs: random.pick([0, 400]) },
      settlement: { finalizeAfterMs: 0 },
      archive: random.pick([{}, { keepBytes: 0, segmentBytes: 8000 }]),
    };
    const etcd = ['http://etcd.invalid:2379'];
    const config = parseConfig({
      chains: { main },
      objectStore: random.chance(0.8) ? objectStoreSettings(random) : null,
      cluster: { etcd, advertise: 'http://any.invalid', leaseSeconds: LEASE_MS / 1000 },
    });
    // Below what a config may say, so that a short run fills the tail and leaves members behind it.
    const cluster = {
      ...(config.cluster as ClusterConfig),
      tailBytes: random.pick([8000, 30_000, 1_000_000]),
    };
    this.hosts = ['a', 'b', 'c'].map((name) => new MemberHost(name, { ...config, cluster }, this));
  }

  get totals(): Outcome['totals'] {
    const starts = this.hosts.reduce((sum, host) => sum + host.starts, 0);
    return { starts, events: this.ledger.offset, txs: this.ledger.idAt.size, answers: this.answers };
  }

  async play(): Promise<void> {
    const { world, hosts } = this;
    strikeAtOffers(this);
    for (const host of hosts) host.start();
    for (let ticks = world.random.pick(STORM.ticks); ticks > 0; ticks--) {
      await world.scheduler.sleep(world.random.fraction() * STORM.maxTickMs);
      this.strike();
      if (world.random.chance(0.6)) world.spawn(this.submit());
    }
    world.stormy = false;
    this.bucket.putAllBack();
    world.note('world', 'the faults stop');
    world.scheduler.after(CALM.limitMs, () =>
      world.fail(
        'A leader appears',
        `${CALM.limitMs} ms after the last fault: ${this.unfinished() ?? 'a read never ends'}`,
      ),
    );
    // Only a leader can answer this.
    world.spawn(this.submit());
    while (this.unfinished() !== null) await world.scheduler.sleep(CALM.tickMs);
    for (const { name, member } of hosts) {
      const chain = member?.node.chain('main');
      this.ledger.requireAllIn(name, (await chain?.txs())?.txs ?? []);
      if (this.hasApp) this.ledger.requireHooksOnce(name, (await chain?.listState())?.entries ?? []);
    }
    for (const host of hosts) await this.requireProof(host);
    const { disk, life } = world.random.pick(hosts);
    life?.end('power loss');
    await replayDisk(world, disk, undefined, this.bucket);
  }

  /** Unless the leader's tree was being built, the last block has a root, and every member proves by it. */
  private async requireProof({ name, member }: MemberHost): Promise<void> {
    const node = member?.node as Node;
    const chain = node.chain('main');
    if (node.log.durable.of(blockLog, 'main').newestRoot?.block !== chain.lastSealed()) return;
    const { entries } = await chain.listState({ limit: 10_000 });
    const { root } = new StateTree(Object.fromEntries(entries.map(({ key, value }) => [key, value])));
    const { stateRoot } = await chain.stateProof('log/0');
    if (stateRoot !== root)
      this.world.fail('Checkable', `${name} proves by ${stateRoot}, and its state has the root ${root}`);
    this.world.reach('state proved');
  }

  private strike(): void {
    const { world, hosts, store } = this;
    const { random, scheduler } = world;
    const leaders = hosts.filter(({ leads }) => leads);
    if (leaders.length > 1) world.reach('two members believe that they lead');
    if (leaders[0] && leaders[0] !== (this.lastLeader ??= leaders[0])) world.reach('leader changed');
    this.lastLeader = leaders[0] ?? this.lastLeader;

    const victim = random.pick([...hosts, ...leaders, ...leaders]);
    const { name, life, member } = victim;
    const until = scheduler.now + random.fraction() * 2.5 * LEASE_MS;
    if (world.strikes('partition', name)) victim.cutOffUntil = until;
    if (world.strikes('store outage')) for (const host of hosts) host.cutOffUntil = until;
    if (world.strikes('disk hangs', name))
      victim.hangsUntil = scheduler.now + random.fraction() * 2 * HANG_LIMIT_MS;
    this.bucket.strike();
    // As when the store's clock runs ahead, so the member still believes in its lease.
    const lease = store.leaseOf(victim.url);
    if (lease && world.strikes('lease expired', name)) store.revoke(lease);
    if (leaders.length > 0 && world.strikes('transfer')) this.transferFrom(random.pick(leaders));
    if (!life) return;
    if (world.strikes('pause', name)) life.pausedUntil = until;
    else if (world.strikes('kill', name)) life.end('kill');
    else if (world.strikes('power loss', name)) life.end('power loss');
    else if (member && world.strikes('clean stop', name)) life.after(0, () => world.spawn(member.close()));
    // A cluster promises to outlive the loss of one disk, and no more.
    else if (!this.hasLostDisk && (this.hasLostDisk = world.strikes('disk lost', name))) victim.loseDisk();
  }

  /** A submit comes at about the time of the claim, which then misses the head. */
  private transferFrom(leader: MemberHost): void {
    const { world, hosts } = this;
    world.spawn(transfer(this, leader, world.random.pick(hosts.filter((host) => host !== leader))));
    world.scheduler.after(world.random.between(4, 12), () => world.spawn(this.submit()));
  }

  /** Like the client, it sends the same bodies again until a member answers. Any that claims to lead may be asked. */
  private async submit(): Promise<void> {
    const { world, hosts, ledger } = this;
    const { random, scheduler } = world;
    const bodies = Array.from({ length: random.between(1, 4) }, () =>
      `tx ${this.sent++}`.padEnd(random.pick([10, 900])),
    );
    let isAnswered = false;
    async function ask({ name, life, member }: MemberHost): Promise<void> {
      await life?.wait(1);
      const results = (await member?.node.chain('main').submitMany(bodies).catch(refused)) ?? [];
      for (const result of results) if (!('error' in result)) ledger.onAcknowledged(name, result);
      isAnswered ||= results.length > 0;
    }
    function refused(error: unknown): undefined {
      if (!(error instanceof PawlError) || !['unavailable', 'overloaded'].includes(error.code)) throw error;
      world.reachIfListed(`refused: ${error.code}`);
    }

    for (this.unanswered++; !isAnswered; await scheduler.sleep(RETRY_MS)) {
      const leaders = hosts.filter(({ leads }) => leads);
      const asking = ask(random.pick(leaders.length > 0 ? leaders : hosts));
      world.spawn(asking);
      await Promise.race([asking, scheduler.sleep(SILENCE_MS)]);
    }
    this.unanswered--;
    this.answers++;
  }

  /** What keeps the cluster from being at rest, or null. */
  private unfinished(): string | null {
    const nodes = this.hosts.flatMap(({ member, life }) =>
      member && !member.node.stopping && !life?.isPaused ? member.node : [],
    );
    if (nodes.length < this.hosts.length) return 'a member does not serve';
    if (this.hosts.filter(({ leads }) => leads).length !== 1) return 'there is not exactly one leader';
    if (this.unanswered > 0) return `${this.unanswered} submits are still being tried`;
    const last = Math.max(this.ledger.offset, ...nodes.map(({ offset }) => offset));
    if (nodes.some(({ offset }) => offset < last)) return 'a member is behind';
    const [upload] = nodes.flatMap((node) => unfinishedUploads(node, false));
    if (upload) return upload;
    const provers = nodes
      .flatMap((node) => node.status().actors)
      .filter(({ actor }) => /^(state-tree|block-log)$/.test(actor));
    if (provers.filter(({ state, lag }) => isAtRest(state) && lag === 0).length <= nodes.length)
      return 'a state tree or the block log is behind';
    const { actors = [] } = nodes.map((node) => node.status()).find(({ readOnly }) => !readOnly) ?? {};
    const claimants = actors.filter(({ actor }) => actor === 'timers' || actor === 'inbox');
    if (this.hasApp && claimants.filter(({ state, lag }) => state === 'idle' && lag === 0).length < 2)
      return 'a timer or a log waits';
    const isFinal = nodes
      .map((node) => node.chain('main').progress())
      .every(({ sequenced, finalized }) => finalized === sequenced && finalized >= this.sent);
    return isFinal ? null : 'not all is finalized';
  }
}
