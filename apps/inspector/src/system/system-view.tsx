import { Fragment, type ReactNode } from 'react';
import { LatestEvents } from '../journal/latest-events';
import { useOverview } from '../node/overview';
import { CommitLatency, EventRate, Throughput } from '../parts/meters';
import { Heading, Notice } from '../parts/panel';
import { SubmitHint } from '../parts/submit-hint';
import { Troubles } from '../parts/troubles';
import { linkTo } from '../routing/views';
import { ActorCard } from './actor-card';
import { HeadsTable } from './heads-table';
import { Lane } from './lane';

const SLOTS = 60;

export function SystemView(): ReactNode {
  const overview = useOverview();
  const { chains, samples, stopped, readOnly, cluster, watermarks } = overview;
  const open = chains.every(({ size }) => size === 0) ? chains.find(({ submit }) => submit) : undefined;
  return (
    <div className="page">
      <Heading title="System" isHidden />
      <Troubles />
      {stopped ? (
        <Notice tone="quiet" title="This node is not running">
          Its directory is open read-only.{' '}
          <a href={linkTo('journal', { at: watermarks.low })}>See the last event that it wrote</a>, and travel
          back from there.
        </Notice>
      ) : (
        <div className="meters">
          <Throughput samples={samples} slots={SLOTS} />
          <CommitLatency samples={samples} slots={SLOTS} />
          <EventRate samples={samples} slots={SLOTS} />
        </div>
      )}
      {!stopped && readOnly && (
        <Notice tone="quiet" title="This node decides nothing">
          {cluster ? "It applies the events of its cluster's leader." : 'It only serves reads.'}
        </Notice>
      )}
      <Lanes />
      {open && <SubmitHint chain={open} />}
      <LatestEvents />
    </div>
  );
}

function Lanes(): ReactNode {
  const { chains, actors, flows, readOnly } = useOverview();
  // A witness's actors are on a stream that is no chain.
  const chainless = actors.filter(({ chain }) =>
    chain === null ? chains.length === 0 : chains.every(({ name }) => name !== chain),
  );
  return (
    <div className="panel lanes">
      {chains.map((chain, i) => (
        <Fragment key={chain.name}>
          <Lane
            chain={chain}
            actors={actors.filter((actor) => actor.chain === chain.name)}
            flows={flows.filter((flow) => flow.chain === chain.name)}
            stopped={readOnly}
          />
          <div className="shared">
            {i === 0 &&
              actors.map((actor) => actor.chain === null && <ActorCard key={actor.address} actor={actor} />)}
            <HeadsTable chain={chain.name} heads={chain.heads} />
          </div>
        </Fragment>
      ))}
      {chainless.length > 0 && (
        <div className="cards">
          {chainless.map((actor) => (
            <ActorCard key={actor.address} actor={actor} />
          ))}
        </div>
      )}
    </div>
  );
}
