import { CommitError, DamageError, rootMessage } from '@pawl/journal';
import { Node, type Config } from '@pawl/node';
import { ConfigError, type Signer } from '@pawl/protocol';
import { faultyIo } from './disk/io';
import { INJECTED } from './faults';
import { Life, type Death } from './life';
import { loggerOf, portsOf, treeRunnerOf } from './ports';
import { ANOTHER_KEY } from './signer';
import type { Stage } from './stage';
import { describe } from './world';

const MAX_DOWNTIME_MS = 60;
const LAST_ANSWERS_MS = 5000;
/** Damage must have stopped the node by then. */
const DAMAGE_HEARD_MS = 500;

/** A node that has started, and the requests that it has yet to answer. */
export interface Serving {
  readonly node: Node;
  readonly life: Life;
  readonly requests: Set<{ readonly what: string; readonly onFailure?: () => void }>;
}

interface Start {
  readonly config: Config;
  readonly signer: Signer;
  readonly mustBeRefused: boolean;
}

/** Runs a node as `pawl serve` does, and starts it again whenever its process ends, as a service manager would. */
export class Host {
  life: Life | null = null;
  serving: Serving | null = null;
  starts = 0;
  private hasServed = false;
  private onLastExit: (() => void) | null = null;

  constructor(
    private readonly stage: Stage,
    private readonly signer: Signer,
  ) {}

  start(): void {
    const { world } = this.stage;
    world.note('node', `start ${++this.starts}`);
    const life = (this.life = new Life(world, (death) => this.bury(death)));
    world.spawn(this.live(life, this.chooseStart()).then(() => this.exit(life)));
  }

  /** As on SIGTERM. */
  restart(): void {
    if (this.serving) this.stage.world.spawn(this.serving.node.close());
  }

  stopForGood(): Promise<void> {
    this.restart();
    return new Promise((resolve) => (this.onLastExit = resolve));
  }

  /** A node that has closed must leave nothing behind, once the reads in flight have ended. */
  private async exit(life: Life): Promise<void> {
    const { world, disk } = this.stage;
    const limit = world.scheduler.now + LAST_ANSWERS_MS;
    do await life.wait(5);
    while (this.serving?.requests.size && world.scheduler.now < limit);
    for (const { what } of this.serving?.requests ?? [])
      world.fail('Everything finalizes', `the node stopped, and never answered: ${what}`);
    if (life.timers.size > 0)
      world.fail('Bounded', `a node that has stopped leaves ${life.timers.size} timers running`);
    if (this.onLastExit && disk.store.snapshots > 0)
      world.fail('Bounded', `${disk.store.snapshots} snapshots were never released`);
    life.end('exit');
  }

  private bury(death: Death): void {
    const { world, disk } = this.stage;
    const { serving } = this;
    this.life = this.serving = null;
    world.note('node', `ends: ${death}`);
    if (death !== 'exit' && serving?.node.stopping) world.reach('crash while stopping');
    disk.outlive(death);
    for (const { onFailure } of serving?.requests ?? []) onFailure?.();
    if (this.onLastExit) this.onLastExit();
    else world.scheduler.after(world.random.below(MAX_DOWNTIME_MS), () => this.start());
  }

  private chooseStart(): Start {
    const { world, configs } = this.stage;
    if (this.starts > 1 && world.strikes('config change')) configs.change();
    const start = { config: configs.current, signer: this.signer, mustBeRefused: false };
    const { config } = start;
    for (const [name, { app, retired, settlement, batch, block }] of Object.entries(config.chains))
      world.note(
        'config',
        `${name}: app ${app}, ${settlement.kind} settlement, batches of ${batch.maxTxs}, blocks of ${block.maxTxs}${retired ? ', retired' : ''}`,
      );
    if (!this.hasServed || !world.strikes('wrong key, origin or chains')) return start;
    const mistake = world.random.pick<Partial<Start>>([
      { signer: ANOTHER_KEY },
      { config: { ...config, origin: 'pawl.test/another' } },
      { config: { ...config, chains: {} } },
    ]);
    return { ...start, ...mistake, mustBeRefused: true };
  }

  private async live(life: Life, { config, signer, mustBeRefused }: Start): Promise<void> {
    const { stage } = this;
    const { world, disk, checker } = stage;
    let node: Node | undefined;
    const io = faultyIo(life, () =>
      life.after(DAMAGE_HEARD_MS, () => {
        if (node && !node.failure && !node.stopping) world.fail('Loud', 'the node met damage, and runs on');
      }),
    );
    const { mark } = disk;
    try {
      // From filters that let every id through to ones that let few.
      const falseMatches = world.random.pick([1, 0.25, 0]);
      const idIndex = { spanBits: world.random.between(1, 3), salt: [1, 3, 5, 7] as const, falseMatches };
      node = await Node.open({
        config,
        storage: { ...disk.open(io), objectStore: config.objectStore && stage.bucket.connect(life, disk) },
        clock: life.clock,
        logger: loggerOf(stage),
        idIndex,
        treeRunner: treeRunnerOf(world.random),
      });
      // A real directory would be refused as damaged.
      if (node.log.journal.low < mark)
        world.fail('Loud', `the high-water file is at ${mark}, ahead of a sound journal`);
      checker.watch(node);
      await node.startActors(portsOf(stage, life, signer));
      if (mustBeRefused) world.fail('Checkable', 'the node started with the wrong key, origin or chains');
      life.starting = false;
      this.hasServed = true;
      this.serving = { node, life, requests: new Set() };
      world.note('node', 'serves');
      await node.closed;
    } catch (error) {
      this.judge(error, mustBeRefused);
      await node?.close();
    }
  }

  /** A node may stop only for a cause that was injected, and must name it. */
  private judge(error: unknown, mustBeRefused: boolean): void {
    const { world } = this.stage;
    world.note('node', `fails: ${describe(error)}`);
    if (mustBeRefused && error instanceof ConfigError) return world.reach('start refused');
    if (!rootMessage(error).includes(INJECTED))
      world.fail('Nothing throws', `the node stopped with ${describe(error)}`);
    if (error instanceof CommitError) world.reach('node stopped by a write error');
    if (error instanceof DamageError) world.reach('node stopped by damage');
  }
}
