import { setMaxListeners } from 'node:events';
import {
  ACTORS,
  chainsIn,
  gathererActor,
  mirrorActor,
  typesOn,
  WITNESS_STREAM,
  witnessActor,
} from '@pawl/actors';
import type {
  AnyActor,
  ChainHost,
  Commands,
  Core,
  Host,
  MirrorHandle,
  Running,
  Scope,
  Spawn,
} from '@pawl/actors';
import type { AppRunner } from '@pawl/app-host';
import { rootMessage } from '@pawl/journal';
import { PawlError, type WitnessStanding } from '@pawl/protocol';
import { ActorSystem, type Inspect, type States } from '@pawl/runtime';
import type { AnyStateMachine } from 'xstate';
import type { Config } from './config/types';
import { openPorts, type Adapters, type FollowedPorts, type SequencedPorts } from './ports';
import type { StreamPorts, WitnessPorts } from './ports';

const FLUSH_TIMEOUT_MS = 30_000;

/** If the list does not compile here, an actor needs a setting that the config lacks, or a port that is not opened. */
const HOSTED: readonly (
  | AnyActor<'sequenced chain', ChainHost & SequencedPorts>
  | AnyActor<'followed chain', ChainHost & FollowedPorts>
  | AnyActor<'witness', ChainHost & WitnessPorts>
  | AnyActor<'any chain', ChainHost & StreamPorts>
  | AnyActor<'node', Host>
)[] = ACTORS;

/** Status lists actors in this order, and within a scope chain by chain. */
const SCOPES: readonly Scope[] = ['sequenced chain', 'node', 'followed chain', 'witness', 'any chain'];

/** The running actors of a node. */
export class LiveActors {
  readonly system: ActorSystem;
  /** By chain, and null for the node. */
  private readonly running = new Map<string | null, Map<object, Running>>();
  private readonly commands = new Map<string, Partial<Commands>>();
  private ports: ReadonlyMap<string, StreamPorts> = new Map();
  private readonly stopping = new AbortController();

  private constructor(
    private readonly core: Core,
    inspect: Inspect | undefined,
  ) {
    const { log, clock, logger } = core;
    const onCrash = (actor: string, error: unknown): void =>
      logger.error('An actor crashed, and will be restarted', { actor, error: rootMessage(error) });
    this.system = new ActorSystem({ log, clock, inspect, onCrash });
    setMaxListeners(0, this.stopping.signal); // Each chain's ports listen.
  }

  /** Resolves once every actor is ready. Nothing is written until all of the config has been checked. */
  static async start(
    core: Core,
    config: Config,
    adapters: Adapters & Pick<Host, 'settlementGuard' | 'formatGuard'>,
  ): Promise<LiveActors> {
    const live = new LiveActors(core, adapters.inspect);
    try {
      for (const actor of HOSTED) actor.checkConfig?.(core);
      const ports = (live.ports = await openPorts(core, config, adapters, live.stopping.signal));
      const peer: Host['peer'] = (actor, chain) => live.running.get(chain)?.get(actor) as never;
      const { signer, settlementGuard, formatGuard } = adapters;
      const host: Host = { ...core, signer, settlementGuard, formatGuard, actors: HOSTED, peer };
      const first = HOSTED.filter(({ startsFirst }) => startsFirst);
      const others = HOSTED.filter(({ startsFirst }) => !startsFirst);
      for (const group of [first, others]) await live.startAll(group, host, ports);
    } catch (error) {
      live.stop();
      throw error;
    }
    return live;
  }

  /** Starts only the actors that also run on a follower. They take no commands. */
  static follow(core: Core, { chains }: Config): LiveActors {
    const live = new LiveActors(core, undefined);
    for (const actor of HOSTED) actor.followNode?.(core, live.spawner(actor, null));
    for (const [chain, settings] of Object.entries(chains)) {
      for (const actor of HOSTED) {
        const running = actor.follow?.(
          { ...core, chain, settings: settings as never },
          live.spawner(actor, chain),
        );
        running?.ready?.catch((error: unknown) =>
          core.logger.warn('An actor could not start on this follower', { chain, error: rootMessage(error) }),
        );
      }
    }
    return live;
  }

  /** Undefined unless the chain is mirrored. */
  mirroringOf(chain: string): MirrorHandle['mirroring'] {
    return (this.running.get(chain)?.get(mirrorActor) as MirrorHandle | undefined)?.mirroring;
  }

  commandsOf(chain: string): Commands {
    const source = this.mirroringOf(chain)?.sources.submitUrl;
    if (source) throw new PawlError('forbidden', `"${chain}" is a mirror here, and ${source} is its source`);
    if (Object.hasOwn(this.core.config.chains, chain)) return this.commands.get(chain) as Commands;
    throw new PawlError('invalid', `"${chain}" is followed, and this node does not sequence it`);
  }

  /** Undefined unless the node is a witness. */
  get witness(): ReturnType<typeof witnessActor.start> | undefined {
    return this.running.get(WITNESS_STREAM)?.get(witnessActor) as LiveActors['witness'];
  }

  witnessesOf(chain: string): WitnessStanding[] {
    const running = this.running.get(chain)?.get(gathererActor);
    return (running as ReturnType<typeof gathererActor.start> | undefined)?.standings?.() ?? [];
  }

  appOf(chain: string): AppRunner | null {
    const ports = this.ports.get(chain);
    return ports && 'app' in ports ? ports.app : null;
  }

  /** A followed chain takes this one command, to confirm a change of its `confirmations`. */
  settle(chain: string, order: Parameters<Commands['settle']>[0]): Promise<void> {
    return (this.commands.get(chain)?.settle ?? this.commandsOf(chain).settle)(order);
  }

  /** Resolves once every actor that can be hurried has taken its cursor up to `end`. */
  async flush(chain: string, end: number): Promise<void> {
    this.commandsOf(chain);
    const runningOf = (actor: AnyActor): Running | undefined => this.running.get(chain)?.get(actor);
    const flushing = HOSTED.filter((actor) => runningOf(actor)?.flush);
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
    for (const each of this.all) each.giveUp?.();
  }

  async drain(): Promise<void> {
    await Promise.all(this.all.map((each) => each.drain?.()));
  }

  stop(): void {
    this.system.stop();
    this.stopping.abort();
  }

  private get all(): Running[] {
    return [...this.running.values()].flatMap((actors) => [...actors.values()]);
  }

  private async startAll(
    actors: readonly AnyActor[],
    host: Host,
    ports: ReadonlyMap<string | null, object>,
  ): Promise<void> {
    const started = SCOPES.flatMap((scope) =>
      chainsIn(scope, host.config).flatMap((chain) =>
        actors
          .filter((actor) => actor.scope === scope)
          .map((actor) => this.startOne(actor, chain, { ...host, ...ports.get(chain), chain })),
      ),
    );
    await Promise.all(started.map(({ ready }) => ready));
  }

  private spawner({ model, machine, wakeOn = [] }: AnyActor, chain: string | null): Spawn<AnyStateMachine> {
    const nudges = wakeOn.flatMap((wire) => typesOn(wire).map((type) => [type, wire.nudge] as const));
    return (options) =>
      this.system.spawn({ ...options, model, machine, stream: chain, wakeOn: Object.fromEntries(nudges) });
  }

  private startOne(actor: AnyActor, chain: string | null, host: object): Running {
    const role = 'mirror' in host && actor.scope === 'sequenced chain' ? actor.mirror : actor;
    // An actor that runs another machine does not take the nudges of its own.
    const spawn = this.spawner(
      role?.machine && role !== actor ? { ...actor, machine: role.machine, wakeOn: [] } : actor,
      chain,
    );
    const running = role?.start(host as never, spawn as never) ?? {};
    this.running.set(chain, (this.running.get(chain) ?? new Map<object, Running>()).set(actor, running));
    for (const name of chain === null ? Object.keys(this.core.config.chains) : [chain])
      this.commands.set(name, { ...this.commands.get(name), ...running.commands });
    return running;
  }
}
