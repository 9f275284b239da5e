import type { EventPage } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { span } from '../format';
import { useOverview } from '../node/overview';
import type { Loaded } from '../node/use-loaded';
import { Empty, Failure, Loading, MissingPart, Panel } from '../parts/panel';
import { Pager } from '../parts/pager';
import { linkTo, type Params } from '../routing/views';
import { EventTable } from './event-table';
import { Filters } from './filters';

interface EventListProps {
  readonly params: Params<'journal'>;
  readonly events: Loaded<EventPage>;
  readonly selected: number;
  linkToOffset(offset: number): string;
}

export function EventList({
  params,
  events: { value: page, error },
  selected,
  linkToOffset,
}: EventListProps): ReactNode {
  const { watermarks } = useOverview();
  const { chain, actor, type } = params;
  const pages = {
    Newer: page && page.end <= watermarks.low && linkTo('journal', { chain, actor, type, from: page.end }),
    Older: page && page.start > 1 && linkTo('journal', { chain, actor, type, before: page.start }),
  };
  return (
    <Panel title="Events" className="events" aside={<Filters params={params} />}>
      <Failure error={error} part="The events" />
      {page?.gaps.map((gap) => (
        <MissingPart key={gap.missing} part="Some events" of={gap} />
      ))}
      <div className="scrolls">
        {!page && !error && <Loading />}
        <EventTable events={page?.events ?? []} selected={selected} linkTo={linkToOffset} />
        {page?.events.length === 0 && (
          <Empty title="No event here matches">
            {page.start > 1
              ? 'Look further back with Older, or clear a filter.'
              : 'Clear a filter to see more.'}
          </Empty>
        )}
      </div>
      {page && (
        <footer>
          <span className="faded">Offsets {span(page)}</span>
          <Pager to={pages} />
        </footer>
      )}
    </Panel>
  );
}
