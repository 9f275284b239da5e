import type { Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { Failure, Panel } from '../parts/panel';
import { links } from '../route';
import { EventTable } from './event-table';
import { useEventPage } from './use-event-page';

/** It fills whatever room its page has left. */
export function LatestEvents({
  overview,
  chain,
}: {
  readonly overview: Overview;
  readonly chain?: string;
}): ReactNode {
  const { value: page, error } = useEventPage({ chain }, !overview.stopped);
  return (
    <Panel
      title="Latest events"
      className="latest"
      aside={<a href={links.journal({ chain })}>Open the journal</a>}
    >
      <Failure error={error} />
      <EventTable
        events={page?.events ?? []}
        kinds={Object.keys(overview.eventTypes)}
        linkTo={(at) => links.journal({ chain, at })}
      />
    </Panel>
  );
}
