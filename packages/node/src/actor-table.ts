import { ACTORS, chainsIn, typesOn } from '@pawl/actors';
import type { AnyActor, ChainHost, Commands, Core, Host, Running, Scope, Spawn } from '@pawl/actors';
import type { AppRunner } from '@pawl/app-host';
import { rootMessage } from '@pawl/journal';
import { ActorSystem } from '@pawl/runtime';
import type { AnyStateMachine } from 'xstate';
import type { ChainConfig } from './config/types';
import type { Adapters, FollowedPorts, SequencedPorts, StreamPorts, WitnessPorts } from './ports';

/** If the list does not compile here, an actor needs a setting that the config lacks, or a port that is not opened. */
export const HOSTED: readonly (
  | AnyActor<'sequenced chain', ChainHost & SequencedPorts>
  | AnyActor<'followed chain', ChainHost & FollowedPorts>
  | AnyActor<'witness', ChainHost & WitnessPorts>
  | AnyActor<'any chain', ChainHost & StreamPorts>
  | AnyActor<'node', Host>
)[] = ACTORS;

/** Status lists actors in this order, and within a scope chain by chain. */
const SCOPES: readonly Scope[] = ['sequenced chain', 'node', 'followed chain', 'witness', 'any chain'];

export type LiveAdapters = Adapters & Pick<Host, 'settlementGuard' | 'formatGuard'>;

/** One actor of one chain, or of the node. */
export interface Place {
  readonly actor: AnyActor;
  readonly chain: string | null;
}

/** Starts and stops actors, gives each its host, and keeps what each `start` has returned. */
export class ActorTable {
  readonly system: ActorSystem;
  ports: ReadonlyMap<string, StreamPorts> = new Map();
  /** Both are by chain, and null for the node. */
  readonly commands = new Map<string | null, Partial<Commands>>();
  private readonly running = new Map<string | null, Map<object, Running>>();
  /** For each actor that has started, what tells it that a reload has replaced it. */
  private readonly replacing = new WeakMap<Running, AbortController>();

  constructor(
    private readonly core: Core,
    /** Null on a follower. */
    readonly adapters: LiveAdapters | null,
  ) {
    const { log, clock, logger } = core;
    const onCrash = (actor: string, error: unknown): void =>
      logger.error('An actor crashed, and will be restarted', { actor, error: rootMessage(error) });
    this.system = new ActorSystem({ log, clock, inspect: adapters?.inspect, onCrash });
  }

  appOf(chain: string): AppRunner | null {
    const ports = this.ports.get(chain);
    return ports && 'app' in ports ? ports.app : null;
  }

  followNode(): void {
    for (const actor of HOSTED) actor.followNode?.(this.core, this.spawner(actor, null));
  }

  followChain(chain: string, settings: ChainConfig): void {
    const { core } = this;
    for (const actor of HOSTED) {
      const running = actor.follow?.(
        { ...core, chain, settings: settings as never },
        this.spawner(actor, chain),
      );
      running?.ready?.catch((error: unknown) =>
        core.logger.warn('An actor could not start on this follower', { chain, error: rootMessage(error) }),
      );
    }
  }

  get all(): Running[] {
    return [...this.running.values()].flatMap((actors) => [...actors.values()]);
  }

  /** Every actor that the config calls for. */
  get places(): Place[] {
    return SCOPES.flatMap((scope) =>
      chainsIn(scope, this.core.config).flatMap((chain) =>
        HOSTED.filter((actor) => actor.scope === scope).map((actor) => ({ actor, chain })),
      ),
    );
  }

  runningAt({ actor, chain }: Pick<Place, 'chain'> & { readonly actor: object }): Running | undefined {
    return this.running.get(chain)?.get(actor);
  }

  hostAt(chain: string | null): Omit<Host, 'replaced'> & { readonly chain: string | null } {
    const { signer, settlementGuard, formatGuard } = this.adapters as LiveAdapters;
    const peer: Host['peer'] = (actor, of) => this.running.get(of)?.get(actor) as never;
    const ports = chain === null ? null : this.ports.get(chain);
    return { ...this.core, signer, settlementGuard, formatGuard, actors: HOSTED, peer, ...ports, chain };
  }

  /** Starts either those that start first, or the others. */
  async startGroup(places: readonly Place[], isFirst: boolean): Promise<void> {
    const group = places.filter(({ actor }) => (actor.startsFirst ?? false) === isFirst);
    await Promise.all(group.map((place) => this.startOne(place).ready));
  }

  stopOne(place: Place): void {
    this.system.remove(place.actor.model, place.chain);
    this.replacing.get(this.runningAt(place) as Running)?.abort();
  }

  startOne({ actor, chain }: Place): Running {
    const replacing = new AbortController();
    const host = { ...this.hostAt(chain), replaced: replacing.signal };
    const role = 'mirror' in host && actor.scope === 'sequenced chain' ? actor.mirror : actor;
    // An actor that runs another machine does not take the nudges of its own.
    const spawn = this.spawner(
      role?.machine && role !== actor ? { ...actor, machine: role.machine, wakeOn: [] } : actor,
      chain,
    );
    const running = role?.start(host as never, spawn as never) ?? {};
    this.replacing.set(running, replacing);
    this.running.set(chain, (this.running.get(chain) ?? new Map<object, Running>()).set(actor, running));
    // Those of the whole node are kept under null too, for a chain that is added later.
    for (const name of chain === null ? [null, ...Object.keys(this.core.config.chains)] : [chain])
      this.commands.set(name, {
        ...this.commands.get(null),
        ...this.commands.get(name),
        ...running.commands,
      });
    return running;
  }

  private spawner({ model, machine, wakeOn = [] }: AnyActor, chain: string | null): Spawn<AnyStateMachine> {
    const nudges = wakeOn.flatMap((wire) => typesOn(wire).map((type) => [type, wire.nudge] as const));
    return (options) =>
      this.system.spawn({ ...options, model, machine, stream: chain, wakeOn: Object.fromEntries(nudges) });
  }
}
