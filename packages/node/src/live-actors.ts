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
import { ActorSystem, type States } from '@pawl/runtime';
import type { AnyStateMachine } from 'xstate';
import type { ConfigChanges } from './config/changes';
import type { ChainConfig, Config } from './config/types';
import { openPorts, type Adapters, type FollowedPorts, type SequencedPorts } from './ports';
import type { StreamPorts, WitnessPorts } from './ports';
import { openRevision, type Revision } from './revision';

const FLUSH_TIMEOUT_MS = 30_000;
/** How long a reload waits for the actors that it starts. A new chain's `genesis` may take a minute. */
const READY_TIMEOUT_MS = 70_000;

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

type LiveAdapters = Adapters & Pick<Host, 'settlementGuard' | 'formatGuard'>;

/** One actor of one chain, or of the node. */
interface Place {
  readonly actor: AnyActor;
  readonly chain: string | null;
}

/** The running actors of a node. */
export class LiveActors {
  readonly system: ActorSystem;
  /** By chain, and null for the node. */
  private readonly running = new Map<string | null, Map<object, Running>>();
  private readonly commands = new Map<string | null, Partial<Commands>>();
  private ports: ReadonlyMap<string, StreamPorts> = new Map();
  private readonly stopping = new AbortController();
  /** For each actor that has started, what tells it that a reload has replaced it. */
  private readonly replacing = new WeakMap<Running, AbortController>();
  /** By chain, the furthest that a flush has asked for. */
  private readonly flushedTo = new Map<string, number>();
  private readyWait: AbortController | null = null;
  private hasGivenUp = false;
  private revising: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly core: Core,
    /** Null on a follower. */
    private readonly adapters: LiveAdapters | null,
  ) {
    const inspect = adapters?.inspect;
    const { log, clock, logger } = core;
    const onCrash = (actor: string, error: unknown): void =>
      logger.error('An actor crashed, and will be restarted', { actor, error: rootMessage(error) });
    this.system = new ActorSystem({ log, clock, inspect, onCrash });
    setMaxListeners(0, this.stopping.signal); // Each chain's ports listen.
  }

  /** Resolves once every actor is ready. Nothing is written until all of the config has been checked. */
  static async start(core: Core, config: Config, adapters: LiveAdapters): Promise<LiveActors> {
    const live = new LiveActors(core, adapters);
    try {
      for (const actor of HOSTED) actor.checkConfig?.(core);
      live.ports = await openPorts(core, config, adapters, live.stopping.signal);
      for (const isFirst of [true, false]) await live.startGroup(live.places, isFirst);
    } catch (error) {
      live.stop();
      throw error;
    }
    return live;
  }

  /** Starts only the actors that also run on a follower. They take no commands. */
  static follow(core: Core, { chains }: Config): LiveActors {
    const live = new LiveActors(core, null);
    for (const actor of HOSTED) actor.followNode?.(core, live.spawner(actor, null));
    for (const [chain, settings] of Object.entries(chains)) live.followChain(chain, settings);
    return live;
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

  /** The first half of a reload, which changes nothing. */
  prepare(config: Config, changes: ConfigChanges): Promise<Revision> {
    const { core, ports, stopping } = this;
    const adapters = this.adapters as LiveAdapters;
    return openRevision({ core, adapters, ports, stopping: stopping.signal }, config, changes);
  }

  /** The second half. `switchConfig` is called once the actors that are replaced have stopped, and before any starts. */
  revise(revision: Revision, switchConfig: () => void): Promise<void> {
    const revising = this.replaceActors(revision, switchConfig);
    this.revising = revising.catch(() => undefined);
    return revising;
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
  async settle(chain: string, order: Parameters<Commands['settle']>[0]): Promise<void> {
    const current = (): Commands['settle'] =>
      this.commands.get(chain)?.settle ?? this.commandsOf(chain).settle;
    const settle = current();
    try {
      await settle(order);
    } catch (error) {
      // A reload may have replaced the settler. An order can be given twice, so the new one gets it.
      await this.revising;
      if (current() === settle) throw error;
      await this.settle(chain, order);
    }
  }

  /** Resolves once every actor that can be hurried has taken its cursor up to `end`. */
  async flush(chain: string, end: number): Promise<void> {
    this.commandsOf(chain);
    const runningOf = (actor: AnyActor): Running | undefined => this.running.get(chain)?.get(actor);
    const flushing = HOSTED.filter((actor) => runningOf(actor)?.flush);
    this.flushedTo.set(chain, end);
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
    this.hasGivenUp = true;
    this.readyWait?.abort();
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

  /** Every actor that the config calls for. */
  private get places(): Place[] {
    return SCOPES.flatMap((scope) =>
      chainsIn(scope, this.core.config).flatMap((chain) =>
        HOSTED.filter((actor) => actor.scope === scope).map((actor) => ({ actor, chain })),
      ),
    );
  }

  private runningAt({ actor, chain }: Place): Running | undefined {
    return this.running.get(chain)?.get(actor);
  }

  private hostAt(chain: string | null): Omit<Host, 'replaced'> & { readonly chain: string | null } {
    const { signer, settlementGuard, formatGuard } = this.adapters as LiveAdapters;
    const peer: Host['peer'] = (actor, of) => this.running.get(of)?.get(actor) as never;
    const ports = chain === null ? null : this.ports.get(chain);
    return { ...this.core, signer, settlementGuard, formatGuard, actors: HOSTED, peer, ...ports, chain };
  }

  /** Starts either those that start first, or the others. */
  private async startGroup(places: readonly Place[], isFirst: boolean): Promise<void> {
    const group = places.filter(({ actor }) => (actor.startsFirst ?? false) === isFirst);
    await Promise.all(group.map((place) => this.startOne(place).ready));
  }

  private async replaceActors({ ports, replaced }: Revision, switchConfig: () => void): Promise<void> {
    const isReplaced = ({ actor: { restartsFor }, chain }: Place): boolean =>
      chain !== null && restartsFor !== undefined && replaced.get(chain)?.includes(restartsFor) === true;
    const [old, kept] = [this.places.filter(isReplaced), this.places.filter((each) => !isReplaced(each))];
    await Promise.all(old.map((place) => this.runningAt(place)?.drain?.()));
    for (const place of old) this.stopOne(place);
    // As after a crash, an actor starts only from what is durable.
    await this.core.log.journal.settled();

    const oldApps = [...replaced].flatMap(
      ([chain, what]) => (what.includes('app') && this.appOf(chain)) || [],
    );
    this.ports = ports;
    switchConfig();
    const told = kept.map((place) => this.runningAt(place)?.reconfigure?.(this.hostAt(place.chain) as never));
    for (const app of oldApps) app.close();
    const added = this.places.filter((place) => !this.runningAt(place));
    const restarted = old.map((place) => this.restartOne(place).ready);
    const others = Promise.all([...restarted, ...told]);
    others.catch(() => undefined); // It is awaited below, unless the node stops first.
    await this.awaitReady(this.startGroup(added, true));
    await this.awaitReady(Promise.all([this.startGroup(added, false), others]), READY_TIMEOUT_MS);
  }

  /** An actor that keeps failing must hold up neither the next reload nor a stop. It goes on trying. */
  private async awaitReady(ready: Promise<unknown>, timeoutMs?: number): Promise<void> {
    const over = (this.readyWait = new AbortController());
    if (this.hasGivenUp) over.abort();
    const late = this.core.watcher
      .until('', () => false, { timeoutMs, signal: over.signal })
      .then(() => {
        throw new Error(
          over.signal.aborted ? 'the node is shutting down' : "an actor is not ready; see the actors' status",
        );
      });
    await Promise.race([ready, late]).finally(() => over.abort());
  }

  private stopOne(place: Place): void {
    this.system.remove(place.actor.model, place.chain);
    this.replacing.get(this.runningAt(place) as Running)?.abort();
  }

  /** A flush that waits was asked of the actor that has gone. */
  private restartOne(place: Place): Running {
    const running = this.startOne(place);
    try {
      running.flush?.(this.flushedTo.get(place.chain as string) ?? 0);
    } catch {
      // The chain makes no blocks now, and whoever waits is told at their time limit.
    }
    return running;
  }

  private spawner({ model, machine, wakeOn = [] }: AnyActor, chain: string | null): Spawn<AnyStateMachine> {
    const nudges = wakeOn.flatMap((wire) => typesOn(wire).map((type) => [type, wire.nudge] as const));
    return (options) =>
      this.system.spawn({ ...options, model, machine, stream: chain, wakeOn: Object.fromEntries(nudges) });
  }

  private startOne({ actor, chain }: Place): Running {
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
}
