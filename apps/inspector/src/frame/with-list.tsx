import type { ReactNode } from 'react';
import type { Tone } from '../condition';
import { useKeys } from '../keys';
import { go } from '../routing/navigation';

export interface ListItem {
  readonly group: string;
  readonly name: string;
  readonly link: string;
  readonly tone: Tone;
  readonly isCurrent: boolean;
}

interface ListProps {
  readonly label: string;
  readonly items: readonly ListItem[];
  readonly children: ReactNode;
}

const reveal = (link: HTMLElement | null): void =>
  link?.scrollIntoView({ block: 'nearest', inline: 'nearest' });

/** A page beside the list from which it was chosen. The keys `j` and `k` move through the list. */
export function WithList({ label, items, children }: ListProps): ReactNode {
  const groups = [...new Set(items.map(({ group }) => group))].map(
    (group) => [group, items.filter((item) => item.group === group)] as const,
  );
  const ordered = groups.flatMap(([, members]) => members);
  function move(by: number): void {
    const next = ordered[ordered.findIndex(({ isCurrent }) => isCurrent) + by];
    if (next) go(next.link);
  }
  useKeys({ j: () => move(1), k: () => move(-1) });
  return (
    <div className="with-list">
      <nav className="list" aria-label={label}>
        {groups.map(([group, members]) => (
          <div key={group} role="group" aria-label={group}>
            <b>{group}</b>
            {members.map(({ name, link, tone, isCurrent }) => (
              <a
                key={name}
                href={link}
                aria-current={isCurrent ? 'page' : undefined}
                ref={isCurrent ? reveal : undefined}
              >
                <i className={`dot ${tone}`} />
                {name}
              </a>
            ))}
          </div>
        ))}
      </nav>
      {children}
    </div>
  );
}
