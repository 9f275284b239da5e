import { useRef, type ReactNode } from 'react';
import { useKeys } from '../keys';

const SHORTCUTS = [
  ['1 2 3 4 5 6', 'System, actors, journal, chains, state, node'],
  ['/', 'Search'],
  ['j k', 'Next and previous in the list'],
  ['← →', 'One offset back or on, in the journal'],
  ['l', 'Follow the journal live'],
  ['+ - 0', 'Zoom a statechart in or out, or fit it'],
  ['t', 'Light or dark'],
  ['?', 'These keys'],
] as const;

export function Shortcuts(): ReactNode {
  const help = useRef<HTMLDivElement>(null);
  useKeys({ '?': () => help.current?.togglePopover() });
  return (
    <>
      <button className="icon" aria-label="Keys" title="Keys" popoverTarget="keys">
        ?
      </button>
      <div ref={help} id="keys" className="panel" popover="auto">
        <dl className="facts">
          {SHORTCUTS.map(([keys, does]) => (
            <div key={keys}>
              <dt>
                {keys.split(' ').map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{does}</dd>
            </div>
          ))}
        </dl>
      </div>
    </>
  );
}
