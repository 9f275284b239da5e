import type { ReactNode } from 'react';
import { useKeys } from '../keys';
import { useOverview } from '../node/overview';
import { Empty, Heading, NotFound } from '../parts/panel';
import { go, slideTo } from '../routing/navigation';
import { linkTo, type Params } from '../routing/views';
import { EventList } from './event-list';
import { unknownFilter } from './filters';
import { MomentPanels } from './moment';
import { Scrubber } from './scrubber';
import { useEventPage } from './use-event-page';

/** After a jump, the list shows this many offsets above the one chosen. */
const LEAD = 10;

export function JournalView(params: Params<'journal'>): ReactNode {
  const overview = useOverview();
  const unknown = unknownFilter(overview, params);
  if (unknown)
    return (
      <NotFound title={`The journal has no such ${unknown}`} back={linkTo('journal')}>
        {`No event${unknown === 'type' && params.actor ? ` of ${params.actor}` : ''} has the ${unknown} "${params[unknown]}".`}
      </NotFound>
    );
  if (overview.watermarks.low > 0) return <Journal {...params} />;
  return (
    <Empty title="The journal is empty" isPage>
      Its first events come when a node starts on it.
    </Empty>
  );
}

function Journal(params: Params<'journal'>): ReactNode {
  const { watermarks, stopped } = useOverview();
  const { chain, actor, type, at: chosen, from } = params;
  const filter = { chain, actor, type };
  const last = watermarks.low;
  const within = (offset: number): number => Math.min(Math.max(offset, 1), last);

  const before = params.before ?? (chosen === undefined ? undefined : chosen + LEAD + 1);
  const isLive = from === undefined && before === undefined;
  const events = useEventPage({ ...filter, from, before }, isLive);
  const page = events.value;
  const at = chosen ?? page?.events[0]?.offset ?? (page && within(page.end - 1));

  /** The list stays where it is for as long as it holds the offset. */
  function linkToOffset(offset: number | undefined): string {
    if (offset === undefined) return linkTo('journal', filter);
    const isListed = page && offset >= page.start && offset < page.end;
    return linkTo('journal', { ...filter, at: offset, before: isListed ? page.end : undefined });
  }
  const slide = (offset: number): void => slideTo(linkToOffset(within(offset)));
  const now = at ?? last;
  const listed = page?.events.map(({ offset }) => offset) ?? [];
  useKeys({
    ArrowLeft: () => slide(now - 1),
    ArrowRight: () => slide(now + 1),
    j: () => slide(listed.find((offset) => offset < now) ?? (page?.start ?? now) - 1),
    k: () => slide(listed.findLast((offset) => offset > now) ?? page?.end ?? now),
    l: () => go(linkToOffset(undefined)),
  });

  return (
    <div className="journal">
      <Heading title="Journal" isHidden />
      <Scrubber
        at={isLive && !chain && !actor && !type ? last : within(now)}
        last={last}
        isLive={isLive}
        stopped={stopped}
        onSlide={slide}
        onJump={(offset) => go(linkToOffset(offset))}
      />
      <EventList params={params} events={events} selected={now} linkToOffset={linkToOffset} />
      <MomentPanels offset={at} />
    </div>
  );
}
