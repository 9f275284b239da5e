import { rootMessage } from '@pawl/journal';
import { Node, refuseSeenFork, type Config, type Logger } from '@pawl/node';
import type { Evidence } from '@pawl/protocol';
import { Disk } from '../disk/disk';
import { faultyIo } from '../disk/io';
import { INJECTED, injected } from '../faults';
import { Life } from '../life';
import { loggerOf, treeRunnerOf } from '../ports';
import { describe, type World } from '../world';
import { adaptersOf } from './adapters';
import type { Cheat } from './cheat';
import type { Checker } from './checker';
import type { Plan } from './plan';

const DOWNTIMES_MS = [30, 30, 700];
const ID_INDEX = { spanBits: 4, salt: [1, 3, 5, 7] as const, falseMatches: 0.1 };

/** What the machines of a run share. */
export interface Parties {
  readonly world: World;
  readonly plan: Plan;
  readonly checker: Checker;
  readonly cheat: Cheat;
  readonly hosts: NodeHost[];
  named(name: string): NodeHost;
}

interface Serving {
  readonly node: Node;
  readonly life: Life;
  /** Each fails a request that is in flight. */
  readonly connections: Set<(error: Error) => void>;
}

/** The machine of an operator or a mirror. It starts its node again whenever the process ends. */
export class NodeHost {
  readonly disk: Disk;
  readonly evidence: { chain: string; file: string; evidence: Evidence }[] = [];
  /** No machine is ten times as fast as another, so an honest timeout must stand. */
  readonly speed: number;
  /** As a mirror, it may need only a third of the memory. */
  readonly size: number;
  life: Life | null = null;
  serving: Serving | null = null;
  /** Whether the process that runs has an operator's config. */
  sequences = false;
  starts = 0;
  cutOffUntil = 0;
  isGone = false;

  /** `config` is read at each start. */
  constructor(
    readonly name: string,
    public config: Config,
    private readonly parties: Parties,
  ) {
    const { world } = parties;
    this.disk = new Disk(world);
    this.speed = world.random.pick([0.5, 1, 1, 3]);
    this.size = world.random.pick([1, 1, 3]);
  }

  /** Null unless it serves, and is neither stopping nor paused. */
  get node(): Node | null {
    const { serving } = this;
    return serving && !serving.node.stopping && !serving.life.isPaused ? serving.node : null;
  }

  isCutOff(): boolean {
    return this.parties.world.scheduler.now < this.cutOffUntil;
  }

  start(): void {
    if (this.isGone) return;
    const { world } = this.parties;
    world.note(this.name, `start ${++this.starts}`);
    const life = (this.life = new Life(world, (death) => {
      world.note(this.name, `ends: ${death}`);
      for (const reset of this.serving?.connections ?? []) reset(injected('reset of the connection'));
      this.life = this.serving = null;
      this.disk.outlive(death);
      world.scheduler.after(world.random.fraction() * world.random.pick(DOWNTIMES_MS), () => this.start());
    }));
    world.spawn(
      this.live(life)
        .then(() => life.wait(1))
        .then(() => life.end('exit')),
    );
  }

  /** As on SIGTERM. A node that is still starting is killed. */
  restart(): void {
    const { life, parties } = this;
    life?.after(0, () => (this.serving ? parties.world.spawn(this.serving.node.close()) : life.end('kill')));
  }

  stopForGood(): void {
    this.isGone = true;
    this.life?.end('power loss');
  }

  private async live(life: Life): Promise<void> {
    const { config, parties } = this;
    const { world, checker, cheat } = parties;
    this.sequences = !config.chains.main?.mirror;
    const adapters = adaptersOf(parties, this, life);
    const trees = treeRunnerOf(world.random);
    let node: Node | undefined;
    try {
      node = await Node.open({
        config,
        storage: this.disk.open(faultyIo(life, () => undefined)),
        clock: life.clock,
        logger: this.logger(),
        idIndex: ID_INDEX,
        treeRunner: this.sequences ? cheat.falsifyRoots(trees) : trees,
      });
      checker.watch(this, node);
      if (node.chainsToTakeOver.length > 0) await refuseSeenFork(node, { ...adapters, mayBeOld: false });
      await node.startActors(adapters);
      life.starting = false;
      this.serving = { node, life, connections: new Set() };
      await node.closed;
    } catch (error) {
      world.note(this.name, `fails: ${describe(error)}`);
      // A witness that is away or lies can make `--accept-fork` refuse. A refusal that lasts fails the calm.
      if (!rootMessage(error).includes(INJECTED) && !describe(error).includes('--accept-fork cannot'))
        world.fail('Nothing throws', `${this.name} stopped with ${describe(error)}`);
      await node?.close();
    }
  }

  private logger(): Logger {
    const { world, plan } = this.parties;
    const { info } = loggerOf({ world }, this.name);
    const log: Logger['info'] = (message, fields) => {
      // An operator's own node notices the roots that were falsified behind its back.
      if (this.sequences && plan.cheat === 'state root' && message.startsWith('The state tree')) return;
      info(message, fields);
      if (fields?.excuse === 'timeout' || fields?.excuse === 'limit')
        world.reach(`revert excused: ${fields.excuse}`);
    };
    return { debug: log, info: log, warn: log, error: log };
  }
}
