import { printable, type ActorOverview, type Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { conditionOf } from '../condition';
import { bytes, count } from '../format';
import { useKeys } from '../keys';
import { useAnswer } from '../node/use-loaded';
import { JsonTree } from '../parts/json-tree';
import { Badge, Empty, Facts, Failure, Notice, Panel } from '../parts/panel';
import { go, links, type Route } from '../route';
import { Statechart } from './statechart';
import { Steps } from './steps';

const EVERY_MS = 500;

export function ActorView({
  route,
  overview,
}: {
  readonly route: Route;
  readonly overview: Overview;
}): ReactNode {
  // A witness's actors are on a stream that is no chain.
  const streams = [
    ...overview.chains.map(({ name }) => name),
    null,
    ...overview.actors.map(({ chain }) => chain),
  ];
  const groups = [...new Set(streams)].map((chain) => ({
    chain,
    actors: overview.actors.filter((actor) => actor.chain === chain),
  }));
  const ordered = groups.flatMap(({ actors }) => actors);
  const position = route.subject ? ordered.findIndex(({ address }) => address === route.subject) : 0;
  const actor = ordered[position];
  const move = (by: number): void => go(links.actor((ordered[position + by] ?? actor)?.address));
  useKeys({ j: () => move(1), k: () => move(-1) });

  return (
    <div className="with-list">
      <nav className="list" aria-label="Actors">
        {groups.map(({ chain, actors }) => (
          <div key={chain}>
            <h2>{chain ?? 'All chains'}</h2>
            {actors.map((each) => (
              <a
                key={each.address}
                href={links.actor(each.address)}
                aria-current={each === actor ? 'page' : undefined}
              >
                <i className={`dot ${conditionOf(each).tone}`} />
                {each.actor}
              </a>
            ))}
          </div>
        ))}
      </nav>
      {actor ? (
        <Actor key={actor.address} actor={actor} stopped={overview.stopped} />
      ) : (
        <Empty title="This node has no such actor">Choose one from the list.</Empty>
      )}
    </div>
  );
}

function Actor({ actor, stopped }: { readonly actor: ActorOverview; readonly stopped: boolean }): ReactNode {
  const { address, chain, mailbox, lag, restarts } = actor;
  const { value: detail, error } = useAnswer('actor', { address }, stopped ? null : EVERY_MS);
  const { tone, trouble } = conditionOf(actor);
  const runs = actor.health !== 'stopped';
  return (
    <div className="actor">
      <div className="heading">
        <h1>
          {chain && <span>{chain} / </span>}
          {actor.actor}
        </h1>
        <Badge tone={tone}>{trouble?.word ?? actor.health}</Badge>
        {runs && (
          <Facts
            of={{
              mailbox:
                mailbox.bytes > 0
                  ? `${count(mailbox.messages)} · ${bytes(mailbox.bytes)}`
                  : count(mailbox.messages),
              lag: count(lag),
              restarts: count(restarts),
            }}
          />
        )}
        <a
          className="button"
          href={links.journal({
            chain: chain ?? undefined,
            actor: detail?.state === null ? undefined : actor.actor,
          })}
        >
          Its events
        </a>
      </div>
      {trouble && (
        <Notice tone={tone} title={`${actor.actor} ${trouble.verdict}`}>
          {printable(trouble.detail)}
        </Notice>
      )}
      <Failure error={error} />
      {detail && (
        <>
          <Panel
            title="Statechart"
            className="chart-panel"
            aside={
              runs ? <Legend /> : 'The active state is not stored: a start derives it from the durable state'
            }
          >
            <Statechart chart={detail.chart} active={detail.active} taken={detail.taken} />
          </Panel>
          <div className="below">
            <Steps steps={detail.steps} stopped={!runs} />
            <Panel
              title="Durable state"
              aside={<a href={links.journal({ at: detail.offset })}>at offset {count(detail.offset)}</a>}
            >
              {detail.state === null ? (
                <Empty title="It keeps none">This actor only reports to others.</Empty>
              ) : (
                <JsonTree value={detail.state} depth={1} />
              )}
            </Panel>
          </div>
        </>
      )}
    </div>
  );
}

function Legend(): ReactNode {
  return (
    <span className="legend">
      <i className="swatch active" /> active
      <i className="swatch taken" /> taken in the last 3 s
    </span>
  );
}
