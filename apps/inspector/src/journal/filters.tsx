import type { EventFilter, Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { useOverview } from '../node/overview';
import { go } from '../routing/navigation';
import { linkTo, type Params } from '../routing/views';

const NAMES = ['chain', 'actor', 'type'] as const;

function choicesIn(
  { chains, actors, eventTypes }: Overview,
  actor?: string,
): Record<keyof EventFilter, string[]> {
  // A witness's events are on a stream that is no chain.
  const streams = [...chains.map(({ name }) => name), ...actors.flatMap(({ chain }) => chain ?? [])];
  return {
    chain: [...new Set(streams)],
    actor: Object.keys(eventTypes),
    type: Object.entries(eventTypes).flatMap(([kind, types]) => (kind === (actor ?? kind) ? types : [])),
  };
}

/** The first filter that names nothing on this node. */
export function unknownFilter(overview: Overview, filter: EventFilter): keyof EventFilter | undefined {
  const choices = choicesIn(overview, filter.actor);
  return NAMES.find((name) => filter[name] !== undefined && !choices[name].includes(filter[name]));
}

/** A new filter keeps the place in the journal. */
export function Filters({ params }: { readonly params: Params<'journal'> }): ReactNode {
  const choices = choicesIn(useOverview(), params.actor);
  // The list is drawn anew around the offset that is being read.
  const place = params.at === undefined ? params : { ...params, before: undefined, from: undefined };
  return NAMES.map((name) => (
    <select
      key={name}
      aria-label={`Filter by ${name}`}
      value={params[name] ?? ''}
      onChange={({ target }) =>
        go(linkTo('journal', { ...place, ...(name === 'actor' && { type: '' }), [name]: target.value }))
      }
    >
      <option value="">Every {name}</option>
      {choices[name].map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  ));
}
