import type { ChainOverview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { defaultAmong, useOverview } from '../node/overview';
import { troublesOf } from '../node/troubles';
import { NotFound } from '../parts/panel';
import { linkTo, type Params } from '../routing/views';
import { WithList, type ListItem } from './with-list';

const TITLES = {
  chains: 'Blocks',
  state: 'State',
  queries: 'Queries',
  mempool: 'Mempool',
  timers: 'Timers',
  inbox: 'Inbox',
  roots: 'Roots',
  witnesses: 'Witnesses',
  mirror: 'Mirror',
  archive: 'Archive',
} as const;

export type ChainTab = keyof typeof TITLES;

export interface TabProps<Tab extends ChainTab> {
  readonly chain: ChainOverview;
  readonly params: Params<Tab>;
}

export const isChainTab = (view: string | null): view is ChainTab => view !== null && view in TITLES;

function tabsOf({ kind, isCopy, mirrored }: ChainOverview): ChainTab[] {
  if (kind === 'followed') return ['chains', 'archive'];
  return (Object.keys(TITLES) as ChainTab[]).filter((tab) => tab !== 'mirror' || isCopy || mirrored);
}

interface FrameProps {
  readonly tab: ChainTab;
  /** Without one, it is the default among the chains that have the tab. */
  readonly name: string | undefined;
  children(chain: ChainOverview): ReactNode;
}

/** The list of chains, and the tabs of the one in view. */
export function ChainFrame({ tab, name, children }: FrameProps): ReactNode {
  const overview = useOverview();
  const { chains, stopped } = overview;
  const troubles = troublesOf(overview);
  const chain =
    name === undefined
      ? defaultAmong(chains.filter((each) => tabsOf(each).includes(tab)))
      : chains.find((each) => each.name === name);
  const items = chains.map((each): ListItem => {
    const { name, kind, heads, paused, isRetired } = each;
    const isHeld = heads.blocked !== null || paused;
    return {
      group: kind === 'sequenced' ? 'Sequenced' : 'Followed',
      name,
      link: linkTo(tabsOf(each).includes(tab) ? tab : 'chains', { chain: name }),
      tone:
        troubles.find((trouble) => trouble.chain === name)?.tone ??
        (isHeld ? 'warn' : stopped || isRetired ? 'quiet' : 'good'),
      isCurrent: each === chain,
    };
  });
  return (
    <WithList label="Chains" items={items}>
      {chain ? (
        <div className="tabbed">
          <Tabs chain={chain} current={tab} />
          <div className="page">
            {tabsOf(chain).includes(tab) ? children(chain) : <NoSuchTab chain={chain} tab={tab} />}
          </div>
        </div>
      ) : (
        <NotFound title="This node has no such chain" back={linkTo(name === undefined ? 'system' : 'chains')}>
          {name === undefined
            ? 'None of its chains has this view.'
            : `None of its chains is named "${name}".`}
        </NotFound>
      )}
    </WithList>
  );
}

function Tabs({ chain, current }: { readonly chain: ChainOverview; readonly current: ChainTab }): ReactNode {
  return (
    <nav className="tabs" aria-label={`Views of ${chain.name}`}>
      {tabsOf(chain).map((tab) => (
        <a
          key={tab}
          href={linkTo(tab, { chain: chain.name })}
          aria-current={tab === current ? 'page' : undefined}
        >
          {TITLES[tab]}
        </a>
      ))}
    </nav>
  );
}

function NoSuchTab({
  chain: { name, kind },
  tab,
}: {
  readonly chain: ChainOverview;
  readonly tab: ChainTab;
}): ReactNode {
  return (
    <NotFound title={`${name} has no view "${TITLES[tab]}"`} back={linkTo('chains', { chain: name })}>
      {kind === 'followed'
        ? 'It is an EVM chain, of which this node keeps only heads and logs.'
        : 'This node does not mirror it.'}
    </NotFound>
  );
}
