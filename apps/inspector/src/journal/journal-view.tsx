import type { Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { useKeys } from '../keys';
import { useAnswer } from '../node/use-loaded';
import { Empty, Failure } from '../parts/panel';
import { links, numberIn, slideTo, type Route } from '../route';
import { EventList } from './event-list';
import { MomentPanels } from './moment';
import { Scrubber } from './scrubber';
import { useEventPage } from './use-event-page';

/** After a jump, the list shows this many offsets above the one chosen. */
const LEAD = 10;

export function JournalView({
  route,
  overview,
}: {
  readonly route: Route;
  readonly overview: Overview;
}): ReactNode {
  const { chain, actor, type } = route.query;
  const filter = { chain, actor, type };
  const last = overview.watermarks.low;
  const within = (offset: number): number => Math.min(Math.max(offset, 1), last);

  const wanted = numberIn(route.query.at);
  const chosen = wanted === undefined ? undefined : within(wanted);
  const from = numberIn(route.query.from);
  const before = numberIn(route.query.before) ?? (chosen && chosen + LEAD + 1);
  const isLive = from === undefined && before === undefined;

  const events = useEventPage({ ...filter, from, before }, isLive && !overview.stopped);
  const page = events.value;
  const at = chosen ?? page?.events[0]?.offset ?? (page && within(page.end - 1));
  const moment = useAnswer('moment', at ? { offset: at } : null);

  /** The list stays where it is for as long as it holds the offset. */
  function linkTo(offset: number | undefined): string {
    if (offset === undefined) return links.journal(filter);
    const isListed = page && offset >= page.start && offset < page.end;
    return links.journal({ ...filter, at: within(offset), before: isListed ? page.end : undefined });
  }
  const moveTo = (offset: number | undefined): void => slideTo(linkTo(offset));
  const now = at ?? last;
  const listed = page?.events.map(({ offset }) => offset) ?? [];
  useKeys({
    ArrowLeft: () => moveTo(now - 1),
    ArrowRight: () => moveTo(now + 1),
    j: () => moveTo(listed.find((offset) => offset < now) ?? (page?.start ?? now) - 1),
    k: () => moveTo(listed.findLast((offset) => offset > now) ?? page?.end ?? now),
    l: () => moveTo(undefined),
  });

  if (last === 0)
    return <Empty title="The journal is empty">Its first events come when a node starts on it.</Empty>;
  return (
    <div className="journal">
      <Scrubber
        at={isLive && !chain && !actor && !type ? last : now}
        last={last}
        isLive={isLive}
        stopped={overview.stopped}
        onMove={moveTo}
      />
      <EventList
        overview={overview}
        filter={filter}
        page={page}
        error={events.error}
        at={now}
        linkTo={linkTo}
      />
      <div className="moment">
        <Failure error={moment.error} />
        {moment.value && <MomentPanels moment={moment.value} />}
        {!moment.value && !moment.error && <Empty title="Replaying…" />}
      </div>
    </div>
  );
}
