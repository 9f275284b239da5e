import { type EventFilter, type EventPage, type Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { span } from '../format';
import { Empty, Failure, Panel } from '../parts/panel';
import { go, links, type Query } from '../route';
import { EventTable } from './event-table';

interface EventListProps {
  readonly overview: Overview;
  readonly filter: EventFilter & Query;
  readonly page: EventPage | undefined;
  readonly error: Error | undefined;
  readonly at: number;
  linkTo(offset: number): string;
}

export function EventList({ overview, filter, page, error, at, linkTo }: EventListProps): ReactNode {
  const { chains, eventTypes, watermarks } = overview;
  const choices = {
    chain: chains.map(({ name }) => name),
    actor: Object.keys(eventTypes),
    type: Object.entries(eventTypes).flatMap(([actor, types]) =>
      actor === (filter.actor ?? actor) ? types : [],
    ),
  };
  const filters = (['chain', 'actor', 'type'] as const).map((name) => (
    <select
      key={name}
      aria-label={`Filter by ${name}`}
      value={filter[name] ?? ''}
      onChange={({ target }) =>
        go(links.journal({ ...filter, ...(name === 'actor' && { type: '' }), [name]: target.value }))
      }
    >
      <option value="">Every {name}</option>
      {choices[name].map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  ));

  return (
    <Panel title="Events" className="events" aside={filters}>
      <Failure error={error} />
      <div className="rows">
        <EventTable events={page?.events ?? []} kinds={choices.actor} selected={at} linkTo={linkTo} />
        {page?.events.length === 0 && (
          <Empty title="No event here matches">
            {page.start > 1
              ? 'Look further back with Older, or clear a filter.'
              : 'Clear a filter to see more.'}
          </Empty>
        )}
      </div>
      {page && (
        <footer>
          <span className="faded">Offsets {span(page)}</span>
          <span className="switch">
            <button
              disabled={page.end > watermarks.low}
              onClick={() => go(links.journal({ ...filter, from: page.end }))}
            >
              Newer
            </button>
            <button
              disabled={page.start <= 1}
              onClick={() => go(links.journal({ ...filter, before: page.start }))}
            >
              Older
            </button>
          </span>
        </footer>
      )}
    </Panel>
  );
}
