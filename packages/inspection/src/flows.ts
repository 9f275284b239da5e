import { definitionOf, DEFINITIONS, MODELS, typesOn } from '@pawl/actors';
import type { ActorOverview, ActorStatus, Flow } from '@pawl/protocol';
import { eventTypesOf } from '@pawl/runtime';
import type { Recorder } from './recorder';

interface Connection {
  /** Kinds of actor. Null is the node's clients. */
  readonly from: string | null | undefined;
  readonly to: string;
  readonly label: string;
  /** It is counted by these events, each of which sends one message. With none, by the messages named in the label. */
  readonly events: readonly string[];
}

const recorderOf = ([type = '']: readonly string[]): string | undefined =>
  MODELS.find((model) => eventTypesOf(model).includes(type))?.kind;

const CONNECTIONS: readonly Connection[] = DEFINITIONS.flatMap(
  ({ model: { kind: to }, askedBy = [], wakeOn = [] }) => [
    ...askedBy.map((wire) => ({
      from: wire.sender && wire.sender.kind,
      to,
      label: wire.label,
      events: typesOn(wire),
    })),
    ...wakeOn.flatMap(({ label, events }) =>
      label ? { from: recorderOf(typesOn({ events })), to, label, events: typesOn({ events }) } : [],
    ),
  ],
);

/** Sorts actors as a transaction meets them. */
export function downstream(a: ActorStatus, b: ActorStatus): number {
  return DEFINITIONS.indexOf(definitionOf(a.actor)) - DEFINITIONS.indexOf(definitionOf(b.actor));
}

export function flowsOf(chain: string, actors: readonly ActorOverview[], recorder: Recorder | null): Flow[] {
  const within = actors.filter((each) => each.chain === chain || each.chain === null);
  const addressOf = (kind: string): string | undefined => within.find(({ actor }) => actor === kind)?.address;
  const recorded = recorder?.recorded.get(chain)?.perSecond();
  return CONNECTIONS.flatMap((wire) => {
    const [from, to] = [wire.from && addressOf(wire.from), addressOf(wire.to)];
    if (from === undefined || to === undefined) return [];
    const rates = wire.events.length === 0 ? recorder?.traces.get(to)?.received.perSecond() : recorded;
    const types = wire.events.length === 0 ? [wire.label] : wire.events;
    const perSecond = types.reduce((sum, type) => sum + (rates?.get(type) ?? 0), 0);
    return [{ chain, from, to, label: wire.label, perSecond }];
  });
}
