import type { Node } from '@pawl/node';
import { replayDisk } from '../checker/audit';
import type { Outcome, Simulation } from '../simulate';
import { World } from '../world';
import { chooseOrder, type Order } from './app';
import { extentOf, requireSameAnswers, unfinished } from './audit';
import { Cheat } from './cheat';
import { Checker } from './checker';
import { MIRROR_FAULTS } from './faults';
import { NodeHost, type Parties } from './host';
import { request } from './network';
import { MIRRORS, OPERATOR, Plan } from './plan';
import { strandedAmong } from './stranded';
import { Life } from '../life';

const STORM = { ticks: [5, 8, 12], maxTickMs: 250, maxOutageMs: 1500 };
const CALM = { tickMs: 200, limitMs: 40_000 };
const CLIENT = { timeoutMs: 2000, retryMs: 200 };
/** Long enough for the operator to offer its checkpoints again, after the mirrors have noticed its cheat. */
const LAST_OFFERS_MS = 1500;

/** A take-over begins only once the lost operator's requests have ended, since its last checkpoints are of a lost history. */
const LAST_REQUESTS_MS = 4200;
/** How long the mirrors get to catch up with each other before one is left out. */
const CATCH_UP_MS = 15_000;

/** An operator and three mirrors, which are also its witnesses, under a storm of work and faults. */
export class MirrorSimulation implements Simulation, Parties {
  readonly world: World;
  readonly plan: Plan;
  readonly checker: Checker;
  readonly cheat: Cheat;
  readonly hosts: NodeHost[];
  private readonly clients: Life;
  private operator: NodeHost;
  /** The newest version of the app, and the mirrors that have not been given it. */
  private version = 1;
  private readonly uninformed: NodeHost[];
  private sent = 0;
  private unanswered = 0;
  private answers = 0;
  private waitingFor: () => string | null = () => 'a read never ends';

  constructor(seed: number) {
    const world = (this.world = new World(seed, MIRROR_FAULTS));
    const plan = (this.plan = new Plan(world.random));
    this.checker = new Checker(this);
    this.cheat = new Cheat(this);
    this.clients = new Life(world, () => undefined);
    this.operator = new NodeHost(OPERATOR, plan.operator(1), this);
    const late = MIRRORS.filter(() => plan.upgrades && world.random.chance(0.5));
    const versionOf = (name: (typeof MIRRORS)[number]): number =>
      plan.upgrades && !late.includes(name) ? 2 : 1;
    this.hosts = [
      this.operator,
      ...MIRRORS.map((name) => new NodeHost(name, plan.mirror(name, versionOf(name)), this)),
    ];
    this.uninformed = late.map((name) => this.named(name));
    world.note(
      'plan',
      JSON.stringify(plan, ['chains', 'cheat', 'heir', 'upgrades', 'isBlind', 'allExecute', 'hasRoots']),
    );
  }

  get totals(): Outcome['totals'] {
    const starts = this.hosts.reduce((sum, host) => sum + host.starts, 0);
    return { starts, events: this.checker.events, txs: this.sent, answers: this.answers };
  }

  named(name: string): NodeHost {
    return this.hosts.find((host) => host.name === name) as NodeHost;
  }

  async play(): Promise<void> {
    const { world, plan, hosts, checker } = this;
    for (const host of hosts) host.start();
    const turning = await this.storm();
    world.stormy = false;
    world.note('world', 'the faults stop');
    world.scheduler.after(CALM.limitMs, () =>
      world.fail(
        plan.cheat ? 'A cheat is caught' : 'Everything finalizes',
        `${CALM.limitMs} ms after the last fault, ${this.waitingFor()}`,
      ),
    );
    this.informMirrors();
    await turning.done;
    await (plan.cheat ? this.catchCheat() : this.comeToRest());

    const mirrors = MIRRORS.map((name) => this.named(name));
    const live = mirrors.filter(({ isGone }) => !isGone);
    await this.until(() => (live.every(({ node }) => node) ? null : 'a mirror does not serve'));
    for (const mirror of live) await checker.requireOneHistory(mirror, mirror.node as Node);
    for (const host of hosts) host.stopForGood();
    for (const { disk } of mirrors) await replayDisk(world, disk);
  }

  /** At some tick the operator may begin to cheat, or lose its disk. What follows from that may outlast the storm. */
  private async storm(): Promise<{ done?: Promise<void> }> {
    const { world, plan } = this;
    const { random, scheduler } = world;
    const ticks = random.pick(STORM.ticks);
    const [upgradeAt, turnAt] = [random.between(1, ticks - 3), random.between(3, ticks - 1)];
    let done: Promise<void> | undefined;
    for (let tick = 0; tick < ticks; tick++) {
      await scheduler.sleep(random.fraction() * STORM.maxTickMs);
      this.strike();
      if (tick === upgradeAt && plan.upgrades && !this.operator.isGone) this.upgrade();
      if (tick === turnAt && plan.cheat)
        world.spawn((done = this.cheat.begin().then(() => this.sendVictims())));
      if (tick === turnAt && plan.heir) world.spawn((done = this.takeOver(this.named(plan.heir))));
      if (random.chance(0.7)) world.spawn(this.sendSome());
    }
    return { done };
  }

  private strike(): void {
    const { world } = this;
    const victim = world.random.pick(this.hosts);
    const { name, life } = victim;
    const until = world.scheduler.now + world.random.fraction() * STORM.maxOutageMs;
    if (world.strikes('partition', name)) victim.cutOffUntil = until;
    if (!life) return;
    if (world.strikes('pause', name)) life.pausedUntil = until;
    else if (world.strikes('kill', name)) life.end('kill');
    else if (world.strikes('power loss', name)) life.end('power loss');
    else if (world.strikes('clean stop', name)) victim.restart();
  }

  private upgrade(): void {
    const { operator } = this;
    operator.config = this.plan.operator(
      (this.version = 2),
      operator.config.witness ? operator.name : undefined,
    );
    operator.restart();
  }

  private informMirrors(): void {
    for (const mirror of this.uninformed.splice(0)) {
      if (mirror.node?.status(0).chains.some((chain) => chain.mirror?.waiting?.includes('Give that version')))
        this.world.reach('mirror waits for a version');
      mirror.config = this.plan.mirror(mirror.name, 2);
      mirror.restart();
    }
  }

  /** The steps of docs/mirrors.md. */
  private async takeOver(chosen: NodeHost): Promise<void> {
    const { world, plan } = this;
    world.note(OPERATOR, 'loses its disk');
    this.operator.stopForGood();
    this.informMirrors();
    await world.scheduler.sleep(LAST_REQUESTS_MS);
    const extents = (): string[] =>
      MIRRORS.map((name) => {
        const { node } = this.named(name);
        return node ? plan.chains.map((chain) => extentOf(node, chain)).join() : `${name} does not serve`;
      });
    const mirrors = MIRRORS.map((name) => this.named(name));
    let looks = 0;
    const stranded = (): NodeHost | undefined =>
      ++looks * CALM.tickMs > CATCH_UP_MS ? strandedAmong(mirrors, plan) : undefined;
    await this.until(() =>
      new Set(extents()).size === 1 || stranded() ? null : `the mirrors have ${extents().join(' and ')}`,
    );
    const dropped = strandedAmong(mirrors, plan);
    const heir = dropped ? this.goOnWithout(dropped, chosen) : chosen;
    world.note(heir.name, `takes over at ${extents()[mirrors.indexOf(heir)]}`);
    heir.config = plan.operator(this.version, dropped || world.random.chance(0.5) ? heir.name : undefined);
    heir.restart();
    this.operator = heir;
  }

  /** Gives the heir, which with the one other mirror is still a quorum. */
  private goOnWithout(dropped: NodeHost, chosen: NodeHost): NodeHost {
    this.world.note(dropped.name, 'holds what no other mirror can take, and is left out');
    dropped.stopForGood();
    if (dropped !== chosen) return chosen;
    const [heir, other] = this.hosts.filter(({ isGone }) => !isGone) as [NodeHost, NodeHost];
    this.plan.heir = heir.name;
    other.config = this.plan.mirror(other.name, this.version);
    other.restart();
    return heir;
  }

  private async comeToRest(): Promise<void> {
    const { world, plan } = this;
    await this.sendSome();
    const left = (): string | null =>
      this.unanswered > 0 ? 'a submit has no answer' : unfinished(this, this.operator);
    await this.until(left);
    await requireSameAnswers(this, this.operator);
    if (plan.heir) world.reach(plan.executes(plan.heir) ? 'taken over' : 'taken over without the app');
  }

  private async catchCheat(): Promise<void> {
    const { world, plan, cheat } = this;
    this.waitingFor = () => 'the operator has not cheated';
    for (await world.scheduler.sleep(CALM.tickMs); !cheat.isDone; await world.scheduler.sleep(1000))
      await this.sendVictims();
    await this.until(() => {
      const unaware = MIRRORS.map((name) => this.named(name)).find((mirror) => !cheat.isNoticedBy(mirror));
      return unaware
        ? `${unaware.name} has not noticed: ${JSON.stringify(unaware.node?.status(0).chains.map(({ mirror }) => mirror))}`
        : null;
    });
    await world.scheduler.sleep(LAST_OFFERS_MS);
    if (plan.cheat) world.reach(`cheat stopped: ${plan.cheat}`);
  }

  private async until(obstacle: () => string | null): Promise<void> {
    this.waitingFor = obstacle;
    while (obstacle() !== null) await this.world.scheduler.sleep(CALM.tickMs);
    this.waitingFor = () => 'a read never ends';
  }

  /** Each node of the operator gets one of its own, so a fork has two histories. */
  private async sendVictims(): Promise<void> {
    for (const host of this.hosts.filter(({ config }) => !config.chains.main?.mirror))
      await this.send('main', [{ op: 'victim', n: this.sent++, gas: 0, key: '' }], () => host);
  }

  private sendSome(): Promise<void> {
    const { world, plan, operator } = this;
    const { random } = world;
    const blocks = new Map(
      plan.chains.map((chain) => [chain, Math.max(0, operator.node?.chain(chain).lastSealed() ?? 0)]),
    );
    const orders = Array.from({ length: random.between(1, 4) }, () =>
      chooseOrder(random, this.sent++, blocks),
    );
    return this.send(random.pick(plan.chains), orders, () => this.operator);
  }

  /** Like the client, it sends the same bodies again until they are placed. */
  private async send(chain: string, orders: readonly Order[], target: () => NodeHost): Promise<void> {
    const bodies = orders.map((order) => JSON.stringify(order));
    const from = { life: this.clients, isCutOff: () => false };
    const serve = (node: Node): Promise<object[]> => node.chain(chain).submitMany(bodies);
    for (this.unanswered++; ; await this.world.scheduler.sleep(CLIENT.retryMs)) {
      const results = await request({
        from,
        to: target(),
        what: 'submit',
        timeoutMs: CLIENT.timeoutMs,
        serve,
      }).catch(() => null);
      if (results?.every((result) => !('error' in result))) break;
    }
    this.unanswered--;
    this.answers++;
  }
}
