import { use, type ReactNode } from 'react';
import { useKeys } from '../keys';
import type { Outage } from '../node/outage';
import { ConnectionContext, defaultAmong } from '../node/overview';
import { go } from '../routing/navigation';
import { linkTo, type BadRoute, type Route } from '../routing/views';
import { toggleTheme } from '../theme';
import { isChainTab } from './chain-frame';
import { NodeStatus } from './node-status';
import { SearchBox } from './search-box';
import { Shortcuts } from './shortcuts';

const SECTIONS = [
  { view: 'system', title: 'System' },
  { view: 'actors', title: 'Actors' },
  { view: 'journal', title: 'Journal' },
  { view: 'chains', title: 'Chains' },
  { view: 'state', title: 'State' },
  { view: 'node', title: 'Node' },
] as const;

function sectionOf({ view }: Route | BadRoute): string | null {
  if (view === 'state' || view === 'queries') return 'state';
  return isChainTab(view) ? 'chains' : view;
}

function chainInView(route: Route | BadRoute): string | undefined {
  if (route.view === 'actors') return route.params.address?.split('/')[0];
  return route.view !== null && 'chain' in route.params ? route.params.chain : undefined;
}

export function Header({
  route,
  outage,
}: {
  readonly route: Route | BadRoute;
  readonly outage?: Outage;
}): ReactNode {
  const { overview } = use(ConnectionContext);
  const sequenced = overview?.chains.filter(({ kind }) => kind === 'sequenced') ?? [];
  const inView = sequenced.find(({ name }) => name === chainInView(route))?.name;
  const links = SECTIONS.map(({ view }) => linkTo(view, isChainTab(view) ? { chain: inView } : {}));
  useKeys({ ...Object.fromEntries(links.map((link, i) => [i + 1, () => go(link)])), t: toggleTheme });

  return (
    <header className="top">
      <button className="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the view
      </button>
      <a className="brand" href={linkTo('system')}>
        <img src="icon.svg" alt="" width={20} height={20} />
        Pawl
      </a>
      <nav className="tabs" aria-label="Views">
        {SECTIONS.map(({ view, title }, i) => (
          <a key={view} href={links[i]} aria-current={view === sectionOf(route) ? 'page' : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <SearchBox chain={inView ?? defaultAmong(sequenced)?.name} isDisabled={!overview} />
      <NodeStatus overview={overview} outage={outage} />
      <button className="icon" aria-label="Light or dark" title="Light or dark" onClick={toggleTheme}>
        <svg viewBox="0 0 16 16" width={14} height={14}>
          <circle cx={8} cy={8} r={6.5} fill="none" stroke="currentColor" strokeWidth={1.4} />
          <path d="M8 1.5a6.5 6.5 0 0 1 0 13Z" fill="currentColor" />
        </svg>
      </button>
      <Shortcuts />
    </header>
  );
}
