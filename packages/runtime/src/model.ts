import * as AST from '@effect/schema/AST';
import * as Schema from '@effect/schema/Schema';
import type { Write } from '@pawl/journal';
import type { Table } from './table';

/** A fact, named in the past tense. A change of shape takes a new `v`, and the old one is read for ever. */
export interface Fact {
  readonly type: string;
  readonly v: number;
}

/** Where an event stands in the journal, and what it did to its actor. */
export interface Occurrence<State> {
  readonly stream: string;
  readonly offset: number;
  readonly before: State;
  readonly after: State;
}

/** All that replay needs to know of an actor. Every function is pure. */
export interface Model<State = unknown, Event extends Fact = Fact> {
  readonly kind: string;
  readonly events: Schema.Schema.AnyNoContext;
  /** State must be small, plain JSON: it is written whole into every snapshot. */
  readonly state: Schema.Schema.AnyNoContext;
  readonly initial: State;
  /**
   * One for each change to the shape of the state, oldest first. Each takes the state as a snapshot of the version
   * before stored it, and must return what replaying the same events gives now. `pawl replay` checks that.
   */
  readonly migrations?: readonly ((stored: never) => unknown)[];
  evolve(state: State, event: Event): State;
  /** The look-up tables that it alone writes. */
  readonly tables?: readonly Table[];
  /** The writes to those tables that follow from an event, committed with it. */
  project?(event: Event, occurrence: Occurrence<State>): readonly Write[];
  /** Whether the event holds a signature, which must never be lost once someone has seen it. */
  isSigned?(event: Event): boolean;
  /** Makes this one actor for the whole node, which says what stream each event goes to. Otherwise each stream has its own. */
  streamOf?(event: Event): string;
}

export function defineModel<State, Event extends Fact>(
  model: Model<State, Event> & {
    readonly events: Schema.Schema<Event>;
    readonly state: Schema.Schema<State>;
  },
): Model<State, Event> {
  return model;
}

type EventSchema<Type extends string, V extends number, Fields extends Schema.Struct.Fields> = Schema.Struct<
  { type: Schema.tag<Type>; v: Schema.tag<V> } & Fields
>;

/** The schema of one version of an event. Its `make` fills in `type` and `v`, and validates the rest. */
export function defineEvent<Type extends string, V extends number, Fields extends Schema.Struct.Fields>(
  type: Type,
  v: V,
  fields: Fields,
): EventSchema<Type, V, Fields> {
  return Schema.Struct({ type: Schema.tag(type), v: Schema.tag(v), ...fields });
}

/** A top-level field of an event that is stored as raw bytes, not as JSON. */
export const Bytes: Schema.Schema<Uint8Array> = Schema.declare(
  (value): value is Uint8Array => ArrayBuffer.isView(value),
  {
    identifier: 'Bytes',
  },
);

/** An actor's name within the node: `main/sequencer`, or `head-tracker` for one that serves all streams. */
export function addressOf(model: Model, stream: string | null): string {
  return model.streamOf || stream === null ? model.kind : `${stream}/${model.kind}`;
}

/** The type and version of each event that a schema allows. */
export function factsOf(events: AST.AST): Fact[] {
  if (AST.isUnion(events)) return events.types.flatMap(factsOf);
  if (!AST.isTypeLiteral(events)) return [];
  const tags = events.propertySignatures.map(({ name, type }) => [name, (type as AST.Literal).literal]);
  const { type, v } = Object.fromEntries(tags) as Fact;
  return [{ type, v }];
}

export function eventTypesOf({ events }: Model): string[] {
  return [...new Set(factsOf(events.ast).map(({ type }) => type))];
}

export function stateVersionOf({ migrations = [] }: Model): number {
  return migrations.length + 1;
}
