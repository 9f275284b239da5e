import { printable, type Heads, type Overview } from '@pawl/protocol';
import { Fragment, type ReactNode } from 'react';
import { LEVELS, numbersAt } from '../chain/levels';
import { conditionOf } from '../condition';
import { count } from '../format';
import { LatestEvents } from '../journal/latest-events';
import { CommitLatency, EventRate, Throughput } from '../parts/meters';
import { Notice, submitCommand } from '../parts/panel';
import { links } from '../route';
import { ActorCard } from './actor-card';
import { Lane } from './lane';

const SLOTS = 60;

export function SystemView({ overview }: { readonly overview: Overview }): ReactNode {
  const { chains, actors, flows, samples, stopped, watermarks } = overview;
  const first = chains.find(({ kind }) => kind === 'sequenced');
  return (
    <div className="system">
      {stopped ? (
        <Notice tone="quiet" title="This node is not running">
          Its directory is open read-only.{' '}
          <a href={links.journal({ at: watermarks.low })}>See the last event that it wrote</a>, and travel
          back from there.
        </Notice>
      ) : (
        <div className="meters">
          <Throughput samples={samples} slots={SLOTS} />
          <CommitLatency samples={samples} slots={SLOTS} />
          <EventRate samples={samples} slots={SLOTS} />
        </div>
      )}
      {!stopped && overview.readOnly && (
        <Notice tone="quiet" title="No actors run here">
          {overview.cluster
            ? 'Only the leader runs them. This node applies their events.'
            : 'This node only serves reads.'}
        </Notice>
      )}
      {actors.map((actor) => {
        const { tone, trouble } = conditionOf(actor);
        return (
          trouble && (
            <Notice key={actor.address} tone={tone} title={`${actor.address} ${trouble.verdict}`}>
              {printable(trouble.detail)}
            </Notice>
          )
        );
      })}
      <div className="panel lanes">
        {chains.map((chain, i) => (
          <Fragment key={chain.name}>
            <Lane
              chain={chain}
              actors={actors.filter((actor) => actor.chain === chain.name)}
              flows={flows.filter((flow) => flow.chain === chain.name)}
              stopped={overview.readOnly}
            />
            <div className="shared">
              {i === 0 &&
                actors.map(
                  (actor) => actor.chain === null && <ActorCard key={actor.address} actor={actor} />,
                )}
              <HeadsTable chain={chain.name} heads={chain.heads} />
            </div>
          </Fragment>
        ))}
        {overview.witness && (
          <div className="witness">
            {actors
              .filter((actor) => actor.chain !== null && chains.every(({ name }) => name !== actor.chain))
              .map((actor) => (
                <ActorCard key={actor.address} actor={actor} />
              ))}
          </div>
        )}
      </div>
      {!overview.readOnly && first && chains.every(({ size }) => size === 0) && (
        <Notice tone="quiet" title="Nothing has been submitted yet">
          Send a transaction and watch it go through: <code>{submitCommand(first.name)}</code>
        </Notice>
      )}
      <LatestEvents overview={overview} />
    </div>
  );
}

function HeadsTable({ chain, heads }: { readonly chain: string; readonly heads: Heads }): ReactNode {
  const { blocked } = heads;
  const text = (number: number | undefined): string => (number === undefined ? '–' : count(number));
  return (
    <a className="heads" href={links.chain(chain)} aria-label={`The heads of ${chain}`}>
      <span />
      <small>local</small>
      <small>cross</small>
      {LEVELS.map((level) => {
        const { local, cross } = numbersAt(heads, level);
        return (
          <Fragment key={level}>
            <small>{level}</small>
            <b>{text(local)}</b>
            <b className={blocked && cross !== local ? 'warn toned' : undefined}>{text(cross)}</b>
          </Fragment>
        );
      })}
      {blocked && (
        <em className="warn toned" title={printable(blocked.reason)}>
          held by{' '}
          {blocked.source ? `${blocked.source.chain} block ${count(blocked.source.block)}` : 'a bad message'}
        </em>
      )}
    </a>
  );
}
