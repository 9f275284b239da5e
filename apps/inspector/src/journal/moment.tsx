import { fromBase64, type Excerpt, type Moment } from '@pawl/protocol';
import { useMemo, useState, type ReactNode } from 'react';
import { bytes, count, dateAndClock } from '../format';
import { useAnswer } from '../node/use-loaded';
import { Bytes, inline } from '../parts/bytes';
import { Changes } from '../parts/changes';
import { JsonTree, TakeJson } from '../parts/json-tree';
import { ActorLink } from '../parts/links';
import { MissingPart, Panel, Pending } from '../parts/panel';
import { linkTo } from '../routing/views';

/** One event, and every actor's state just after it. */
export function MomentPanels({ offset }: { readonly offset: number | undefined }): ReactNode {
  const [wholeAt, setWholeAt] = useState<number | null>(null);
  const query = offset === undefined ? null : { offset, whole: offset === wholeAt };
  const { value: moment, error } = useAnswer('moment', query, { keep: true });
  if (!moment)
    return (
      <div className="moment">
        <Pending error={error} part="The event" />
      </div>
    );
  return (
    <div className="moment">
      <EventPanel moment={moment} onWhole={() => setWholeAt(moment.row.offset)} />
      <Panel title="Every actor's state" aside={`just after offset ${count(moment.row.offset)}`} scrolls>
        {moment.gaps.map((gap) => (
          <MissingPart key={gap.missing} part="Some states" of={gap} />
        ))}
        <JsonTree value={moment.states} depth={0} />
      </Panel>
    </div>
  );
}

function EventPanel({ moment, onWhole }: { readonly moment: Moment; onWhole(): void }): ReactNode {
  const { row, fields, excerpts, isCut, address, before, states } = moment;
  const after = states[address];
  return (
    <section className="panel event" aria-label="Event">
      <header>
        <h2>
          <span className="faded">{count(row.offset)}</span> {row.type}
        </h2>
        <div className="aside">
          <ActorLink address={address} /> · {dateAndClock(row.time)}
        </div>
      </header>
      <div className="content scrolls" tabIndex={0}>
        <h3>What it changed</h3>
        {after === undefined ? (
          <p className="faded">That is unknown, since earlier events are missing.</p>
        ) : (
          <Changes before={before} after={after} label="What it changed" />
        )}
        <h3>
          What it holds
          <span className="actions">
            {isCut ? (
              <button className="small" onClick={onWhole}>
                Show all of it
              </button>
            ) : (
              <TakeJson what="the event's fields" file={`event-${row.offset}.json`} value={fields} />
            )}
          </span>
        </h3>
        <JsonTree key={row.type} value={fields} depth={0} />
        {excerpts.map((excerpt) => (
          <ExcerptLine key={excerpt.name} row={row} excerpt={excerpt} />
        ))}
      </div>
    </section>
  );
}

function ExcerptLine({
  row: { chain, offset },
  excerpt,
}: Pick<Moment, 'row'> & { readonly excerpt: Excerpt }): ReactNode {
  const { name, index, bytes: size } = excerpt;
  const head = useMemo(() => fromBase64(excerpt.head), [excerpt.head]);
  if (index === undefined) {
    return (
      <>
        <h3>{name}</h3>
        <Bytes head={head} size={size} what={name} file={`event-${offset}-${name}`} />
      </>
    );
  }
  return (
    <a className="excerpt mono" href={linkTo('chains', { chain, tx: String(index) })}>
      <b>{name}</b>
      <span>{inline(head, size)}</span>
      <small>{bytes(size)}</small>
    </a>
  );
}
