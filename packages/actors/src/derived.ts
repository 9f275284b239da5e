// What follows from the list of actors.
import { Catalog, eventTypesOf, type Model } from '@pawl/runtime';
import type { Core } from './core';
import type { AnyActor } from './definition';
import { ACTORS } from './list';

type Listed = (typeof ACTORS)[number];
/** Turns `A | B` into `A & B`. */
type AllOf<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

export type ChainQueries = AllOf<ReturnType<NonNullable<Listed['queries']>>>;
/** A followed chain takes no commands. */
type Started = ReturnType<Exclude<Listed, { scope: 'followed chain' }>['start']>;
export type Commands = AllOf<Extract<Started, { commands: object }>['commands']>;

export const DEFINITIONS: readonly AnyActor[] = ACTORS;
export const MODELS: readonly Model[] = DEFINITIONS.map(({ model }) => model);
export const CATALOG = new Catalog(MODELS);

const BY_KIND = new Map(DEFINITIONS.map((actor) => [actor.model.kind, actor]));

export function definitionOf(kind: string): AnyActor {
  const actor = BY_KIND.get(kind);
  if (!actor) throw new Error(`no actor of kind ${JSON.stringify(kind)} is listed`);
  return actor;
}

export function queriesOf(core: Core, chain: string): ChainQueries {
  return Object.assign({}, ...DEFINITIONS.map((actor) => actor.queries?.(core, chain))) as ChainQueries;
}

/** By kind of actor, the types of event that it records. One that records none is left out. */
export function eventTypes(): Record<string, string[]> {
  const all = MODELS.map((model) => [model.kind, eventTypesOf(model)] as const);
  return Object.fromEntries(all.filter(([, types]) => types.length > 0));
}
