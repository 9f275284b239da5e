import { setMaxListeners } from 'node:events';
import { gathererActor, mempoolActor, mirrorActor, WITNESS_STREAM, witnessActor } from '@pawl/actors';
import type { AnyActor, Commands, Core, MempoolHandle, MirrorHandle, Running } from '@pawl/actors';
import { PawlError, type WitnessStanding } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import { ActorTable, HOSTED, type LiveAdapters } from './actor-table';
import type { ConfigChanges } from './config/changes';
import type { Config } from './config/types';
import { openPorts } from './ports';
import { Replacer } from './reload/replacer';
import { openRevision, type Revision } from './reload/revision';

const FLUSH_TIMEOUT_MS = 30_000;

/** The running actors of a node, and what the node asks of them. */
export class LiveActors {
  readonly table: ActorTable;
  readonly replacer: Replacer;
  private readonly stopping = new AbortController();

  private constructor(
    private readonly core: Core,
    adapters: LiveAdapters | null,
  ) {
    this.table = new ActorTable(core, adapters);
    this.replacer = new Replacer(core, this.table);
    setMaxListeners(0, this.stopping.signal); // Each chain's ports listen.
  }

  /** Resolves once every actor is ready. Nothing is written until all of the config has been checked. */
  static async start(core: Core, config: Config, adapters: LiveAdapters): Promise<LiveActors> {
    const live = new LiveActors(core, adapters);
    try {
      for (const actor of HOSTED) actor.checkConfig?.(core);
      live.table.ports = await openPorts(core, config, adapters, live.stopping.signal);
      for (const isFirst of [true, false]) await live.table.startGroup(live.table.places, isFirst);
    } catch (error) {
      live.stop();
      throw error;
    }
    return live;
  }

  /** Starts only the actors that also run on a follower. They take no commands. */
  static follow(core: Core, { chains }: Config): LiveActors {
    const live = new LiveActors(core, null);
    live.table.followNode();
    for (const [chain, settings] of Object.entries(chains)) live.table.followChain(chain, settings);
    return live;
  }

  /** The first half of a reload, which changes nothing. */
  prepare(config: Config, changes: ConfigChanges): Promise<Revision> {
    const {
      core,
      table: { ports },
      stopping,
    } = this;
    const adapters = this.table.adapters as LiveAdapters;
    return openRevision({ core, adapters, ports, stopping: stopping.signal }, config, changes);
  }

  /** Undefined unless the chain is mirrored. */
  mirroringOf(chain: string): MirrorHandle['mirroring'] {
    return (this.table.runningAt({ actor: mirrorActor, chain }) as MirrorHandle | undefined)?.mirroring;
  }

  mempoolOf(chain: string): Partial<MempoolHandle> | undefined {
    return this.table.runningAt({ actor: mempoolActor, chain }) as Partial<MempoolHandle> | undefined;
  }

  commandsOf(chain: string): Commands {
    const source = this.mirroringOf(chain)?.sources.submitUrl;
    if (source) throw new PawlError('forbidden', `"${chain}" is a mirror here, and ${source} is its source`);
    if (Object.hasOwn(this.core.config.chains, chain)) return this.table.commands.get(chain) as Commands;
    throw new PawlError('invalid', `"${chain}" is followed, and this node does not sequence it`);
  }

  /** Undefined unless the node is a witness. */
  get witness(): ReturnType<typeof witnessActor.start> | undefined {
    return this.table.runningAt({ actor: witnessActor, chain: WITNESS_STREAM }) as LiveActors['witness'];
  }

  witnessesOf(chain: string): WitnessStanding[] {
    const running = this.table.runningAt({ actor: gathererActor, chain });
    return (running as ReturnType<typeof gathererActor.start> | undefined)?.standings?.() ?? [];
  }

  /** A followed chain takes this one command, to confirm a change of its `confirmations`. */
  async settle(chain: string, order: Parameters<Commands['settle']>[0]): Promise<void> {
    const current = (): Commands['settle'] =>
      this.table.commands.get(chain)?.settle ?? this.commandsOf(chain).settle;
    const settle = current();
    try {
      await settle(order);
    } catch (error) {
      // A reload may have replaced the settler. An order can be given twice, so the new one gets it.
      await this.replacer.idle;
      if (current() === settle) throw error;
      await this.settle(chain, order);
    }
  }

  /** Resolves once every actor that can be hurried has taken its cursor up to `end`. */
  async flush(chain: string, end: number): Promise<void> {
    this.commandsOf(chain);
    const runningOf = (actor: AnyActor): Running | undefined => this.table.runningAt({ actor, chain });
    const flushing = HOSTED.filter((actor) => runningOf(actor)?.flush);
    this.replacer.flushedTo.set(chain, end);
    for (const actor of flushing) runningOf(actor)?.flush?.(end);
    const caughtUp = (states: States): boolean =>
      flushing.every((actor) => (actor.cursor?.(states, chain) ?? end) >= end);
    if (await this.core.watcher.until(chain, caughtUp, { timeoutMs: FLUSH_TIMEOUT_MS })) return;
    throw new PawlError(
      'unavailable',
      `"${chain}" has not caught up with index ${end}; see the actors' status`,
    );
  }

  giveUp(): void {
    this.replacer.giveUp();
    for (const each of this.table.all) each.giveUp?.();
  }

  async drain(): Promise<void> {
    await Promise.all(this.table.all.map((each) => each.drain?.()));
  }

  stop(): void {
    this.table.system.stop();
    this.stopping.abort();
  }
}
