import type { SpawnOptions } from '@pawl/runtime';
import type * as Schema from '@effect/schema/Schema';
import type { Signer, Verifier } from '@pawl/protocol';
import { factsOf, type DurableActor, type Fact, type Model, type States } from '@pawl/runtime';
import type { AnyStateMachine, EventFromLogic } from 'xstate';
import type { StoredChain } from './block-producer/contents';
import type { Core } from './core';
import type { MirrorHost } from './mirror/ports';
import type { Restraint, SettlementGuard } from './settler/restraint';
import { WITNESS_STREAM } from './witness/stream';

export type { Restraint, SettlementGuard };

/**
 * A node has one such actor for each chain of that kind, or else one in all. On a node that is a witness, the witness's
 * stream counts as a chain for the scopes `witness` and `any chain`.
 */
export type Scope = 'sequenced chain' | 'followed chain' | 'witness' | 'any chain' | 'node';

/** Keeps a leader from storing new kinds of event while a member of its cluster runs a release that cannot read them. */
export interface FormatGuard {
  obstacle(): string | null;
}

/** What a reload can replace on a chain. A change to how the app is run, such as its block limits, counts as another app. */
export type Replaceable = 'app' | 'witnesses';

/** What every actor is started with. */
export interface Host extends Core {
  readonly signer: Signer;
  /** Only the leader of a cluster has these two. */
  readonly settlementGuard?: SettlementGuard;
  readonly formatGuard?: FormatGuard;
  readonly actors: readonly AnyActor[];
  /** Aborts when a reload replaces the actor. Whatever `start` subscribes to must end with it. */
  readonly replaced: AbortSignal;
  /** What another actor's `start` returned. Call it when it is needed, and not while starting. */
  peer<Handle>(actor: { readonly start: (...args: never[]) => Handle }, chain: string | null): Handle;
}

/** An actor names the settings that it reads, and the compiler checks that the config has them. */
export interface ChainHost<Settings = unknown> extends Host {
  readonly chain: string;
  readonly settings: Settings;
}

/** What an actor gets on a node that follows a cluster's leader. It has no key, and no other actor runs. */
export interface FollowerHost<Settings = unknown> extends Core {
  readonly chain: string;
  readonly settings: Settings;
}

/** What the node may ask of an actor that it has started. */
export interface Running {
  /** The node takes no commands until this resolves, and fails its start if this rejects. */
  readonly ready?: Promise<unknown>;
  /** As the definition's `cursor`, for an actor whose place follows from no event. */
  cursor?(): number;
  /** Takes its cursor up to `end` without waiting for a deadline. */
  flush?(end: number): void;
  /** Fails the commands that wait for the app, when a stopping node has waited long enough for them. */
  giveUp?(): void;
  /** Finishes what it must before a clean stop, or before a reload replaces it. */
  drain?(): unknown;
  /** Is given what `start` would be given now, at each reload that leaves it running. The reload waits for the result. */
  reconfigure?(host: never): unknown;
  /** What it adds to its chain's commands. An actor of the whole node adds them to every sequenced chain. */
  readonly commands?: object;
}

/** Events of another actor. The inspector draws them as one wire with this label, and not at all without one. */
export interface Wire {
  readonly label: string;
  readonly events: readonly Schema.Schema.Any[];
}

/** One chain as `pawl replay` has it, just before an event. */
export interface Audited extends StoredChain {
  readonly before: States;
  /** The chain's public key. */
  verifier(): Verifier;
}

/** What an actor of a sequenced chain does where the node mirrors that chain. */
export interface MirrorRole {
  /** Takes the place of its own machine. */
  readonly machine?: AnyStateMachine;
  start(host: MirrorHost<never>, spawn: never): Running;
}

/** All that Pawl knows of one kind of actor. docs/architecture.md shows how to write one. */
export interface ActorDefinition<
  State,
  Event extends Fact,
  Machine extends AnyStateMachine,
  Where extends Scope,
  Needs,
  Handle extends Running,
  Queries,
> {
  /** Its events, state and tables. */
  readonly model: Model<State, Event>;
  readonly machine: Machine;
  readonly scope: Where;
  /** No other actor starts until this one is ready. */
  readonly startsFirst?: true;
  /** A reload that gives its chain another app, or other witnesses, drains it and starts it anew. */
  readonly restartsFor?: Replaceable;
  /** It gets the nudge when one of these events is durable on its own chain, or on any chain if its scope is `node`. */
  readonly wakeOn?: readonly (Partial<Wire> &
    Pick<Wire, 'events'> & { readonly nudge: EventFromLogic<Machine> })[];
  /** Who sends it requests: null is the node's clients. Without `events`, the label is the request's type. */
  readonly askedBy?: readonly (Partial<Wire> & { readonly label: string; readonly sender: Model | null })[];
  /** The first transaction that it is not done with, or on a followed chain the first block. The pruner stops there. */
  cursor?(states: States, chain: string): number;
  /** Throws if the config does not fit the journal. It runs before anything is written. */
  checkConfig?(core: Core): void;
  /** Gives the machine its ports. */
  readonly start: (host: Needs, spawn: Spawn<Machine>) => Handle;
  /** As `start`, on a follower, for an actor of a sequenced chain that records no events. Most actors do not run there. */
  follow?(host: FollowerHost<never>, spawn: Spawn<Machine>): Running;
  /** As `follow`, for an actor of the whole node. */
  followNode?(core: Core, spawn: Spawn<Machine>): void;
  /** Without this, it does not run on a mirrored chain. */
  readonly mirror?: MirrorRole;
  /** What it adds to each chain's reads, on any node. */
  queries?(core: Core, chain: string): Queries;
  /** On a follower, does what the leader did before it recorded the event. Resolves with what is left to do after. */
  replicate?(node: Pick<Core, 'log' | 'logger'>, chain: string, event: Event): Promise<() => void>;
  /** A few words on an event, for the inspector. By default the inspector shows the event's numbers. */
  summarize?(event: Event): string | undefined;
  readonly audit?: {
    /** Throws unless the event's hashes and signatures hold. It reads no table, so the fault is the event's. */
    event?(event: Event, chain: Audited): void;
    /** Rejects unless what the event covers is as it says. It reads tables, so the fault may be theirs. */
    contents?(event: Event, chain: Audited): Promise<void> | null;
  };
}

export type Spawn<Machine extends AnyStateMachine> = (
  options: Pick<SpawnOptions<Machine>, 'ports' | 'mailbox' | 'lag' | 'trouble' | 'restMs'>,
) => DurableActor<EventFromLogic<Machine>>;

/** Any actor's definition. With `Needs`, any whose `start` asks for no more than `Needs` has. */
export type AnyActor<Where extends Scope = Scope, Needs = never> = Omit<
  ActorDefinition<unknown, Fact, AnyStateMachine, Where, Needs, Running, object>,
  'start'
> & { readonly start: (host: Needs, spawn: never) => Running };

/** Only infers the types. */
export function defineActor<
  State,
  Event extends Fact,
  Machine extends AnyStateMachine,
  Where extends Scope,
  Needs,
  Handle extends Running,
  Queries = object,
>(definition: ActorDefinition<State, Event, Machine, Where, Needs, Handle, Queries>): typeof definition {
  return definition;
}

/** The chains of a node that each get an actor of this scope. Null stands for the node itself. */
export function chainsIn(scope: Scope, { chains, follow, witness }: Core['config']): (string | null)[] {
  if (scope === 'node') return [null];
  const takes = (kind: Scope): boolean => scope === kind || scope === 'any chain';
  return Object.keys({
    ...(takes('sequenced chain') && chains),
    ...(takes('followed chain') && follow),
    ...(takes('witness') && witness && { [WITNESS_STREAM]: witness }),
  });
}

export function typesOn({ events = [] }: Partial<Wire>): string[] {
  return events.flatMap(({ ast }) => factsOf(ast).map(({ type }) => type));
}
