import type { Step } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { clock, count } from '../format';
import { Badge, Empty, Panel } from '../parts/panel';
import { Table } from '../parts/table';
import { linkTo } from '../routing/views';

export function Steps({
  steps,
  stopped,
}: {
  readonly steps: readonly Step[];
  readonly stopped: boolean;
}): ReactNode {
  // Under load every row would be gone before it could be clicked.
  const [held, setHeld] = useState<readonly Step[] | null>(null);
  return (
    <Panel title="Recent messages" className="steps" aside={held && 'Held while you point'} scrolls>
      {stopped ? (
        <Empty title="Messages are not stored">The events that they caused are in the journal.</Empty>
      ) : (
        <div
          onPointerEnter={() => setHeld(steps)}
          onPointerLeave={() => setHeld(null)}
          onFocus={() => setHeld(held ?? steps)}
          onBlur={() => setHeld(null)}
        >
          <Table
            rows={held ?? steps}
            keyOf={({ serial }) => serial}
            columns={[
              { title: 'Time', width: 104, className: 'faded optional', cell: ({ time }) => clock(time) },
              { title: 'Message', width: 136, className: 'mono', cell: messageOf },
              {
                title: 'Entered',
                className: 'mono soft wraps optional',
                cell: ({ entered }) => entered.join(' › '),
              },
              { title: 'Events', className: 'wraps', cell: eventsOf },
            ]}
          />
        </div>
      )}
    </Panel>
  );
}

function messageOf({ message, repeats }: Step): ReactNode {
  return (
    <>
      {message} {repeats > 1 && <span className="faded">×{count(repeats)}</span>}
    </>
  );
}

function eventsOf({ crashed, events }: Step): ReactNode {
  return (
    <>
      {crashed && <Badge tone="bad">crashed</Badge>}
      {events.map(({ offset, type }) => (
        <a key={offset} className="chip" href={linkTo('journal', { at: offset })}>
          {type} <span>{offset}</span>
        </a>
      ))}
    </>
  );
}
