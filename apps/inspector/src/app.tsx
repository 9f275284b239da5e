import { useMemo, type ReactNode } from 'react';
import { CurrentView } from './frame/current-view';
import { Header } from './frame/header';
import { Unlock } from './frame/unlock';
import { ViewBoundary } from './frame/view-boundary';
import { outageOf } from './node/outage';
import { ConnectionContext } from './node/overview';
import { LIVE, useAnswer } from './node/use-loaded';
import { Empty, Notice } from './parts/panel';
import { useRoute } from './routing/navigation';

export function App(): ReactNode {
  const route = useRoute();
  const { value: overview, error, again } = useAnswer('overview', {}, LIVE);
  const connection = useMemo(
    () => ({ overview: overview ?? null, isOnline: !error, refresh: again }),
    [overview, error],
  );
  const outage = error && outageOf(error);
  return (
    <ConnectionContext value={connection}>
      <Header route={route} outage={outage} />
      <main className={outage && overview ? 'stale' : undefined} tabIndex={-1}>
        {outage && overview !== undefined && (
          <Notice tone="warn" title={outage.title}>
            {outage.detail} {overview && 'Below is what it last showed.'}
          </Notice>
        )}
        {outage && overview === undefined && (
          <Empty title={outage.title} isPage>
            {outage.detail}
          </Empty>
        )}
        {overview === null && <Unlock onUnlocked={again} />}
        {overview && (
          <ViewBoundary route={route}>
            <CurrentView route={route} />
          </ViewBoundary>
        )}
      </main>
    </ConnectionContext>
  );
}
