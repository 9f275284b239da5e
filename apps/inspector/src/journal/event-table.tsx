import { printable, type EventRow } from '@pawl/protocol';
import type { CSSProperties, ReactNode } from 'react';
import { bytes, clock, count } from '../format';

interface EventTableProps {
  readonly events: readonly EventRow[];
  /** Every kind of actor, in a fixed order, which gives each its hue. */
  readonly kinds: readonly string[];
  readonly selected?: number;
  linkTo(offset: number): string;
}

const hueOf = (position: number): CSSProperties => ({ '--hue': 130 + 137 * position }) as CSSProperties;
const reveal = (row: HTMLElement | null): void => row?.scrollIntoView({ block: 'nearest' });

export function EventTable({ events, kinds, selected, linkTo }: EventTableProps): ReactNode {
  return (
    <table className="event-table">
      <thead>
        <tr>
          <th className="number">Offset</th>
          <th>Time</th>
          <th>Chain</th>
          <th>Event</th>
          <th aria-label="Summary" />
          <th className="number">Size</th>
        </tr>
      </thead>
      <tbody>
        {events.map(({ offset, time, chain, actor, type, summary, bytes: size }) => (
          <tr
            key={offset}
            className="linked"
            aria-selected={offset === selected}
            ref={offset === selected ? reveal : undefined}
          >
            <td className="number">
              <a href={linkTo(offset)}>{count(offset)}</a>
            </td>
            <td className="faded">{clock(time)}</td>
            <td className="soft">{chain}</td>
            <td>
              <i className="mark" style={hueOf(kinds.indexOf(actor))} />
              {type}
            </td>
            <td className="soft">{printable(summary)}</td>
            <td className="number faded">{bytes(size)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
