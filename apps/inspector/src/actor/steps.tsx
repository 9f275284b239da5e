import type { Step } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { clock, count } from '../format';
import { Badge, Empty, Panel } from '../parts/panel';
import { links } from '../route';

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
    <Panel title="Recent messages" className="steps" aside={held && 'Held while you point'}>
      {stopped ? (
        <Empty title="Messages are not stored">The events that they caused are in the journal.</Empty>
      ) : (
        <table
          onPointerEnter={() => setHeld(steps)}
          onPointerLeave={() => setHeld(null)}
          onFocus={() => setHeld(held ?? steps)}
          onBlur={() => setHeld(null)}
        >
          <thead>
            <tr>
              <th>Time</th>
              <th>Message</th>
              <th>Entered</th>
              <th>Events</th>
            </tr>
          </thead>
          <tbody>
            {(held ?? steps).map(({ serial, time, message, repeats, entered, events, crashed }) => (
              <tr key={serial}>
                <td className="faded">{clock(time)}</td>
                <td className="mono">
                  {message} {repeats > 1 && <span className="faded">×{count(repeats)}</span>}
                </td>
                <td className="mono soft" title={entered.join(' › ')}>
                  {entered.join(' › ')}
                </td>
                <td>
                  {crashed && <Badge tone="bad">crashed</Badge>}
                  {events.map(({ offset, type }) => (
                    <a key={offset} className="chip" href={links.journal({ at: offset })}>
                      {type} <span>{offset}</span>
                    </a>
                  ))}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}
