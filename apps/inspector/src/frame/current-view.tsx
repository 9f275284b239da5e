import type { ReactNode } from 'react';
import { ActorView } from '../actor/actor-view';
import { ChainView } from '../chain/chain-view';
import { JournalView } from '../journal/journal-view';
import { ArchiveView } from '../oversight/archive-view';
import { MirrorView } from '../oversight/mirror-view';
import { NodeView } from '../oversight/node-view';
import { RootsView } from '../oversight/roots-view';
import { WitnessesView } from '../oversight/witnesses-view';
import { NotFound } from '../parts/panel';
import { InboxView } from '../queues/inbox-view';
import { MempoolView } from '../queues/mempool-view';
import { TimersView } from '../queues/timers-view';
import type { BadRoute, Route } from '../routing/views';
import { SearchView } from '../search/search-view';
import { QueriesView } from '../state/queries-view';
import { StateView } from '../state/state-view';
import { SystemView } from '../system/system-view';
import { ChainFrame, type ChainTab, type TabProps } from './chain-frame';

const TABS: { readonly [Tab in ChainTab]: (props: TabProps<Tab>) => ReactNode } = {
  chains: ChainView,
  state: StateView,
  queries: QueriesView,
  mempool: MempoolView,
  timers: TimersView,
  inbox: InboxView,
  roots: RootsView,
  witnesses: WitnessesView,
  mirror: MirrorView,
  archive: ArchiveView,
};

export function CurrentView({ route }: { readonly route: Route | BadRoute }): ReactNode {
  switch (route.view) {
    case null:
      return (
        <NotFound title="This address shows nothing" back={route.back}>
          {route.problem}
        </NotFound>
      );
    case 'system':
      return <SystemView />;
    case 'actors':
      return <ActorView {...route.params} />;
    case 'journal':
      return <JournalView {...route.params} />;
    case 'node':
      return <NodeView />;
    case 'search':
      return <SearchView {...route.params} />;
    default: {
      const Tab = TABS[route.view] as (props: TabProps<ChainTab>) => ReactNode;
      return (
        <ChainFrame tab={route.view} name={route.params.chain}>
          {(chain) => <Tab key={chain.name} chain={chain} params={{ ...route.params, chain: chain.name }} />}
        </ChainFrame>
      );
    }
  }
}
