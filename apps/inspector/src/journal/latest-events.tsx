import type { ReactNode } from 'react';
import { Failure, Panel } from '../parts/panel';
import { linkTo } from '../routing/views';
import { EventTable } from './event-table';
import { useEventPage } from './use-event-page';

const SHOWN_EVENTS = 12;

export function LatestEvents({ chain }: { readonly chain?: string }): ReactNode {
  const { value: page, error } = useEventPage({ chain }, true);
  return (
    <Panel title="Latest events" aside={<a href={linkTo('journal', { chain })}>Open the journal</a>}>
      <Failure error={error} />
      <EventTable
        events={page?.events.slice(0, SHOWN_EVENTS) ?? []}
        linkTo={(at) => linkTo('journal', { chain, at })}
      />
    </Panel>
  );
}
