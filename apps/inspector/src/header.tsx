import { printable, type Overview } from '@pawl/protocol';
import { useRef, type ReactNode } from 'react';
import type { Tone } from './condition';
import { count } from './format';
import { useKeys } from './keys';
import { Badge } from './parts/panel';
import { go, links, type Route } from './route';
import { toggleTheme } from './theme';

const VIEWS = [
  { view: 'system', title: 'System', link: links.system },
  { view: 'actors', title: 'Actors', link: links.actor() },
  { view: 'journal', title: 'Journal', link: links.journal() },
  { view: 'chains', title: 'Chains', link: links.chain() },
];

const SHORTCUTS = [
  ['1 2 3 4', 'System, actors, journal, chains'],
  ['/', 'Find a transaction'],
  ['j k', 'Next and previous in the list'],
  ['← →', 'One offset back or on, in the journal'],
  ['l', 'Follow the journal live'],
  ['t', 'Light or dark'],
  ['?', 'These keys'],
] as const;

interface HeaderProps {
  readonly route: Route;
  readonly overview: Overview | null;
  readonly online: boolean;
}

export function Header({ route, overview, online }: HeaderProps): ReactNode {
  const search = useRef<HTMLInputElement>(null);
  const help = useRef<HTMLDivElement>(null);
  useKeys({
    ...Object.fromEntries(VIEWS.map(({ link }, i) => [i + 1, () => go(link)])),
    '/': () => search.current?.focus(),
    '?': () => help.current?.togglePopover(),
    t: toggleTheme,
  });

  const sequenced = overview?.chains.filter(({ kind }) => kind === 'sequenced') ?? [];
  const inView = route.query.chain ?? route.subject.split('/')[0];
  const chain = (sequenced.find(({ name }) => name === inView) ?? sequenced[0])?.name;

  function find(form: FormData): void {
    const tx = (form.get('tx') as string).toLowerCase().replace(/^\s*(0x|#)|[\s,]/g, '');
    if (tx) go(links.chain(chain, { tx }));
    search.current?.blur();
  }

  return (
    <header className="top">
      <a className="brand" href={links.system}>
        <img src="icon.svg" alt="" width={20} height={20} />
        Pawl
      </a>
      <nav aria-label="Views">
        {VIEWS.map(({ view, title, link }) => (
          <a key={view} href={link} aria-current={view === route.view ? 'page' : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <form role="search" action={find}>
        <input
          ref={search}
          name="tx"
          aria-label="Find a transaction"
          placeholder={chain ? `Transaction id, or index on ${chain}` : 'Transaction id or index'}
          disabled={!chain}
          autoComplete="off"
          spellCheck={false}
          onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
        />
        <kbd>/</kbd>
      </form>
      {overview && <NodeFacts overview={overview} online={online} />}
      <button className="icon" aria-label="Light or dark" title="Light or dark" onClick={toggleTheme}>
        <svg viewBox="0 0 16 16" width={14} height={14}>
          <circle cx={8} cy={8} r={6.5} fill="none" stroke="currentColor" strokeWidth={1.4} />
          <path d="M8 1.5a6.5 6.5 0 0 1 0 13Z" fill="currentColor" />
        </svg>
      </button>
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
    </header>
  );
}

/** What is true of the node as a whole. */
function NodeFacts({
  overview,
  online,
}: {
  readonly overview: Overview;
  readonly online: boolean;
}): ReactNode {
  const { cluster, watermarks, version } = overview;
  const facts = Object.entries({
    ...(cluster && { role: cluster.role }),
    ...(cluster &&
      cluster.role !== 'leader' && { leader: printable(cluster.leader ?? 'none'), lag: count(cluster.lag) }),
    offset: count(watermarks.low),
    version,
  });
  const [tone, mode] = modeOf(overview, online);
  return (
    <div className="node-facts">
      {facts.map(([name, value]) => (
        <span key={name}>
          {name} <b>{value}</b>
        </span>
      ))}
      <span role="status">
        <Badge tone={tone}>{mode}</Badge>
      </span>
    </div>
  );
}

function modeOf({ stopped, readOnly, cluster }: Overview, online: boolean): [Tone, string] {
  if (!online) return ['warn', 'Reconnecting'];
  if (stopped) return ['quiet', 'Stopped node'];
  return ['good', readOnly && !cluster ? 'Read-only' : 'Live'];
}
