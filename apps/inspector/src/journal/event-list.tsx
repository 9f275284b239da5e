import { printable, type EventFilter, type EventPage, type Overview } from '@pawl/protocol';
import type { CSSProperties, ReactNode } from 'react';
import { bytes, clock, count, span } from '../format';
import { Empty, Failure, Panel } from '../parts/panel';
import { go, links, type Query } from '../route';

interface EventListProps {
  readonly overview: Overview;
  readonly filter: EventFilter & Query;
  readonly page: EventPage | undefined;
  readonly error: Error | undefined;
  readonly at: number;
  linkTo(offset: number): string;
}

const hueOf = (position: number): CSSProperties => ({ '--hue': 130 + 137 * position }) as CSSProperties;
const reveal = (row: HTMLElement | null): void => row?.scrollIntoView({ block: 'nearest' });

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
        <table>
          <thead>
            <tr>
              <th className="number">Offset</th>
              <th>Time</th>
              <th>Chain</th>
              <th>Event</th>
              <th />
              <th className="number">Size</th>
            </tr>
          </thead>
          <tbody>
            {page?.events.map(({ offset, time, chain, actor, type, summary, bytes: size }) => (
              <tr
                key={offset}
                className="linked"
                aria-selected={offset === at}
                ref={offset === at ? reveal : undefined}
              >
                <td className="number mono">
                  <a href={linkTo(offset)}>{count(offset)}</a>
                </td>
                <td className="mono faded">{clock(time)}</td>
                <td className="soft">{chain}</td>
                <td>
                  <i className="mark" title={actor} style={hueOf(choices.actor.indexOf(actor))} />
                  {type}
                </td>
                <td className="soft">{printable(summary)}</td>
                <td className="number faded">{bytes(size)}</td>
              </tr>
            ))}
          </tbody>
        </table>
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
