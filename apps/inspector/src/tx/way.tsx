import { WAIT_LEVELS, type Journey, type Milestone, type WaitLevel } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { Reason } from '../chain/waits';
import { clockOrDay, dateAndClock, duration } from '../format';
import { NumberLink, OffsetLink } from '../parts/links';
import { isMissing, MissingPart, Notice } from '../parts/panel';

/** The levels that a transaction has reached, and what it waits for. */
export function Way({ journey }: { readonly journey: Journey }): ReactNode {
  const { chain, reached, waits } = journey;
  const gaps = new Set(Object.values(reached).flatMap((event) => (isMissing(event) ? [event.missing] : [])));
  // Batching and execution go on side by side, so either may come first.
  const rankOf = (level: WaitLevel): number => {
    const event = reached[level];
    return event === undefined ? Number.MAX_SAFE_INTEGER : gaps.size > 0 ? 0 : (event as Milestone).offset;
  };
  return (
    <>
      <ol className="panel way" aria-label="Its way">
        {WAIT_LEVELS.toSorted((a, b) => rankOf(a) - rankOf(b)).map((level) => (
          <Stage key={level} level={level} journey={journey} />
        ))}
      </ol>
      {[...gaps].map((missing) => (
        <MissingPart key={missing} part="The time of a level" of={{ missing }} />
      ))}
      {waits.map((wait) => (
        <Notice key={wait.level} tone="quiet" title={`Not yet ${wait.level}`}>
          <Reason chain={chain} wait={wait} />
        </Notice>
      ))}
    </>
  );
}

function Stage({
  level,
  journey: { chain, reached, batch, block },
}: {
  readonly level: WaitLevel;
  readonly journey: Journey;
}): ReactNode {
  const [event, first] = [reached[level], reached.sequenced];
  const known = isMissing(event) ? undefined : event;
  function when({ time }: Milestone): string {
    return level === 'sequenced' || !first || isMissing(first)
      ? clockOrDay(time)
      : `+ ${duration(Math.max(0, time - first.time))}`;
  }
  return (
    <li className={event && 'reached'}>
      <b>{level}</b>
      {known ? (
        <span title={dateAndClock(known.time)}>{when(known)}</span>
      ) : (
        <span>{event ? 'time unknown' : 'not yet'}</span>
      )}
      <small>
        {level === 'batched' && batch !== null && (
          <NumberLink chain={chain} kind="batch" number={batch} isNamed />
        )}
        {level === 'executed' && block !== null && (
          <NumberLink chain={chain} kind="block" number={block} isNamed />
        )}
        {known && <OffsetLink offset={known.offset} isNamed />}
      </small>
    </li>
  );
}
