import { printable, type Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { ActorView } from './actor/actor-view';
import { ChainView } from './chain/chain-view';
import { Header } from './header';
import { JournalView } from './journal/journal-view';
import { Online, useAnswer } from './node/use-loaded';
import { Empty, Notice } from './parts/panel';
import { useRoute, type Route } from './route';
import { SystemView } from './system/system-view';
import { Unlock } from './unlock';

const OVERVIEW_EVERY_MS = 500;

export function App(): ReactNode {
  const route = useRoute();
  const { value: overview, error } = useAnswer('overview', {}, OVERVIEW_EVERY_MS);
  return (
    <Online value={!error}>
      <Header route={route} overview={overview ?? null} online={!error} />
      <main className={error && overview ? 'stale' : undefined}>
        {error && overview && (
          <Notice tone="warn" title="The node does not answer">
            This is what it last showed. The page reconnects by itself once the node is back.
          </Notice>
        )}
        {error && !overview && (
          <Empty title="The node does not answer" command="pawl serve --inspect">
            The page connects by itself once the node runs.
          </Empty>
        )}
        {overview?.cluster?.trouble && (
          <Notice tone="warn" title="The cluster has trouble">
            {printable(overview.cluster.trouble)}
          </Notice>
        )}
        {overview === null && !error && <Unlock />}
        {overview && <View route={route} overview={overview} />}
      </main>
    </Online>
  );
}

function View(props: { readonly route: Route; readonly overview: Overview }): ReactNode {
  switch (props.route.view) {
    case 'actors':
      return <ActorView {...props} />;
    case 'journal':
      return <JournalView {...props} />;
    case 'chains':
      return <ChainView {...props} />;
    default:
      return <SystemView overview={props.overview} />;
  }
}
