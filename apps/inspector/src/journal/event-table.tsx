import type { EventRow } from '@pawl/protocol';
import type { CSSProperties, ReactNode } from 'react';
import { bytes, clockOrDay, count } from '../format';
import { useOverview } from '../node/overview';
import { ChainLink, LinkedText } from '../parts/links';
import { Table } from '../parts/table';

interface EventTableProps {
  readonly events: readonly EventRow[];
  readonly selected?: number;
  linkTo(offset: number): string;
}

const hueOf = (position: number): CSSProperties => ({ '--hue': 130 + 137 * position }) as CSSProperties;

export function EventTable({ events, selected, linkTo }: EventTableProps): ReactNode {
  // The kinds of actor have a fixed order, which gives each its hue.
  const kinds = Object.keys(useOverview().eventTypes);
  const type = ({ offset, actor, type }: EventRow): ReactNode => (
    <a className="whole-row" href={linkTo(offset)}>
      <i className="mark" style={hueOf(kinds.indexOf(actor))} />
      {type}
    </a>
  );
  return (
    <Table
      rows={events}
      keyOf={({ offset }) => offset}
      isCurrent={({ offset }) => offset === selected}
      columns={[
        { title: 'Offset', width: 72, className: 'number', cell: ({ offset }) => count(offset) },
        { title: 'Time', width: 98, className: 'faded optional', cell: ({ time }) => clockOrDay(time) },
        {
          title: 'Chain',
          width: 72,
          className: 'soft optional',
          cell: ({ chain }) => <ChainLink chain={chain} />,
        },
        { title: 'Event', width: 168, cell: type },
        {
          title: 'Summary',
          className: 'soft prose',
          cell: ({ chain, summary }) => <LinkedText chain={chain} text={summary} />,
        },
        { title: 'Size', width: 74, className: 'number faded optional', cell: (row) => bytes(row.bytes) },
      ]}
    />
  );
}
