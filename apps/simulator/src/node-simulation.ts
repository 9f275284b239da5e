import { audit, replayDisk } from './checker/audit';
import { auditContracts } from './checker/contracts';
import { Host, type Serving } from './host';
import { rememberingSigner } from './signer';
import type { Outcome, Simulation } from './simulate';
import { createStage, type Stage } from './stage';
import { headsAreAtRest, unfinished } from './unfinished';
import { Operator } from './users/operator';
import { read } from './users/readers';
import { isReloading, reload } from './users/reloads';
import { Submitters } from './users/submitters';
import type { World } from './world';

/** Most storms are short, since many small runs reach more states than a few long ones. */
const STORM = { ticks: [6, 8, 10, 12, 24], maxTickMs: 100 };
const CALM_TICK_MS = 100;
const CALM_JUMP_MS = 600_000;
/** Twice the longest back-off. */
const CALM_LIMIT_MS = 60_000;
/** A calm takes a few hundred. A node that writes in a loop would cost minutes of CPU time before the calm's time is up. */
const CALM_LIMIT_EVENTS = 5000;
/** The audit's reads and a clean stop take far less. */
const ENDING_LIMIT_MS = 30_000;
const CLOCK_JUMPS_MS = [50, 5000, 3_600_000];

/** One node under a storm of work and faults, then a calm in which all must finalize, and an audit. */
export class NodeSimulation implements Simulation {
  readonly world: World;
  private readonly stage: Stage;
  private readonly host: Host;
  private txs = 0;
  private answers = 0;
  private readonly signer = rememberingSigner();
  private readonly submitters: Submitters;
  private readonly operator: Operator;

  constructor(seed: number) {
    const stage = (this.stage = createStage(seed));
    this.world = stage.world;
    this.host = new Host(stage, this.signer);
    this.submitters = new Submitters(stage, this.host);
    this.operator = new Operator(stage);
  }

  get totals(): Outcome['totals'] {
    return {
      starts: this.host.starts,
      events: this.stage.disk.syncedOffset,
      txs: this.txs,
      answers: this.answers,
    };
  }

  async play(): Promise<void> {
    const { stage, host } = this;
    const { world, disk, checker } = stage;
    host.start();
    for (let ticks = world.random.pick(STORM.ticks); ticks > 0; ticks--) {
      await world.scheduler.sleep(world.random.fraction() * STORM.maxTickMs);
      this.strike();
      this.work();
    }
    // Segments that were tampered with stay so until here: no actor may need what is archived.
    const { node } = await this.calm();
    disk.files.putAllBack();
    stage.bucket.putAllBack();
    checker.heads.requireExact();
    world.scheduler.after(ENDING_LIMIT_MS, () =>
      world.fail('Everything finalizes', 'the audit or the last stop never ends'),
    );
    await auditContracts(stage, node);
    const audited = await audit(stage, node, this.signer);
    await host.stopForGood();
    await replayDisk(world, disk, audited.chains, stage.bucket);
    world.note('replay', `agrees: ${JSON.stringify(audited.chains)}`);
    this.answers = audited.answers;
    this.txs = Object.values(audited.chains).reduce((sum, { size }) => sum + size, 0);
  }

  private strike(): void {
    const { host } = this;
    const { world, disk } = this.stage;
    const { random } = world;
    if (host.life && world.strikes('power loss')) host.life.end('power loss');
    if (host.life && world.strikes('kill')) host.life.end('kill');
    if (host.serving && world.strikes('clean stop')) this.stopAndMaybeKill(host.serving);
    if (host.serving && world.strikes('reload')) reload(this.stage, host.serving);
    if (world.strikes('clock jump forward')) world.skewMs += random.pick(CLOCK_JUMPS_MS);
    if (world.strikes('clock jump back')) world.skewMs -= random.pick(CLOCK_JUMPS_MS);
    this.stage.bucket.strike();
    const local = disk.segments.filter((name) => disk.files.has(name));
    if (local.length === 0) return;
    const segment = random.pick(local);
    if (world.strikes('segment moved away', segment, 3)) disk.files.moveAway(segment);
    if (world.strikes('segment bit flipped', segment, 3)) disk.files.flipBit(segment);
  }

  /** A stop is over within a few milliseconds, so by chance alone hardly any kill would come during one. */
  private stopAndMaybeKill({ life }: Serving): void {
    const { world } = this.stage;
    this.host.restart();
    world.scheduler.after(world.random.fraction() * 3, () => {
      if (life.alive && world.strikes('kill', 'during a stop', 15)) life.end('kill');
    });
  }

  private work(): void {
    const { stage, host } = this;
    const { world, followed, checker } = stage;
    const { random, scheduler } = world;
    followed.mineRound();
    this.mineSettlements();
    if (random.chance(0.4)) this.submitters.burst();
    // In the thick of the commits that a burst sets off.
    scheduler.after(random.fraction() * 15, () => host.serving && read(stage, host.serving));
    if (!host.serving || host.serving.node.stopping) return;
    this.operator.act(host.serving);
    // Status is given a time, because a look at the node's clock may be made to throw.
    if (!random.chance(0.3) || !headsAreAtRest(host.serving.node.status(Infinity))) return;
    checker.heads.requireExact();
    world.reach('cross heads exact mid-run');
  }

  private mineSettlements(): void {
    const { settlements, configs } = this.stage;
    for (const [chain, network] of settlements)
      if (configs.current.chains[chain]?.settlement.kind === 'evm') network.mine();
  }

  private async calm(): Promise<Serving> {
    const { stage, host, submitters } = this;
    const { world, followed, configs } = stage;
    const { scheduler } = world;
    world.stormy = false;
    world.note('world', 'the faults stop');
    followed.finalizeAll();
    configs.revive();
    const lastOffset = stage.disk.syncedOffset + CALM_LIMIT_EVENTS;
    for (const limit = scheduler.now + CALM_LIMIT_MS; ;) {
      await scheduler.sleep(CALM_TICK_MS);
      this.mineSettlements();
      const { serving } = host;
      if (serving && isReloading(serving) && scheduler.now <= limit) continue;
      // A chain's time may be hours ahead, and its timers with it.
      if (serving?.node.status().actors.some(({ actor, state }) => actor === 'timers' && state === 'waiting'))
        world.skewMs += CALM_JUMP_MS;
      const left = unfinished(stage, serving);
      if (submitters.unanswered > 0) left.push(`${submitters.unanswered} submits are still being tried`);
      if (serving && serving.node.config !== configs.current) host.restart();
      else if (serving && left.length === 0) return serving;
      else if (serving) this.operator.letAllThrough(serving);
      if (stage.disk.syncedOffset > lastOffset)
        world.fail(
          'Everything finalizes',
          `${CALM_LIMIT_EVENTS} events after the last fault: ${left.join('; ')}`,
        );
      if (scheduler.now > limit)
        world.fail('Everything finalizes', `${CALM_LIMIT_MS} ms after the last fault: ${left.join('; ')}`);
    }
  }
}
