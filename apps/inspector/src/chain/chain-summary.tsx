import { printable, type ChainDetail, type ChainOverview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count, duration } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { LatestEvents } from '../journal/latest-events';
import { useOverview } from '../node/overview';
import { LIVE, useAnswer } from '../node/use-loaded';
import { ActorLink } from '../parts/links';
import { CommitLatency, Throughput } from '../parts/meters';
import { Badge, Empty, Facts, Failure, Heading, Loading, Notice, Panel } from '../parts/panel';
import { SubmitHint } from '../parts/submit-hint';
import { Troubles } from '../parts/troubles';
import { linkTo } from '../routing/views';
import { BlockLine } from './block-line';
import { BlockedNotice } from './blocked';
import { LEVELS } from './levels';
import { Listing } from './listing';
import { Waits } from './waits';

const MAX_SLOTS = 300;

export function ChainSummary({ chain, params }: TabProps<'chains'>): ReactNode {
  const { stopped } = useOverview();
  const { name, kind, aheadOfClockMs } = chain;
  const below = { chain: name, blocks: params.blocks, batches: params.batches };
  const { value: detail, error } = useAnswer('chain', below, { ...LIVE, keep: true });
  return (
    <>
      <Heading title={name}>
        {chain.paused && <Badge tone="warn">paused</Badge>}
        {chain.isRetired && <Badge tone="quiet">retired</Badge>}
        <ChainFacts chain={chain} />
        <a className="button" href={linkTo('journal', { chain: name })}>
          Its events
        </a>
      </Heading>
      <Failure error={error} />
      <Troubles where={(trouble) => trouble.chain === name} />
      {chain.isRetired && (
        <Notice tone="quiet" title="The chain is retired">
          It can be read, and does not grow.
        </Notice>
      )}
      {chain.paused && (
        <Notice tone="warn" title="The chain is paused">
          It takes no transactions, and its timers and its inbox wait, until an admin resumes it.
        </Notice>
      )}
      {aheadOfClockMs !== undefined && (
        <Notice tone="warn" title="The chain's time stands still">
          It has signed a time that the node's clock reaches in {duration(aheadOfClockMs)}.
        </Notice>
      )}
      <SubmitHint chain={chain} />
      {!detail && !error && <Loading />}
      {detail && <HeadsPanel chain={chain} detail={detail} />}
      {detail && kind === 'followed' && <LatestEvents chain={name} />}
      {detail && kind === 'sequenced' && (
        <>
          <div className="pair">
            <Listing kind="block" items={detail.blocks} below={below} heads={detail.heads} />
            <Listing kind="batch" items={detail.batches} below={below} />
          </div>
          {!stopped && <Meters samples={detail.samples} />}
          <Panel title="Transactions that wait">
            <Waits chain={name} waits={detail.waits} />
          </Panel>
        </>
      )}
    </>
  );
}

function ChainFacts({
  chain: { name, kind, origin, app, size, archivedTo },
}: {
  readonly chain: ChainOverview;
}): ReactNode {
  if (kind === 'followed') return <Facts of={{ kind: 'followed EVM chain' }} />;
  return (
    <Facts
      of={{
        origin,
        ...(app && { app: printable(`${app.name} ${app.version}`) }),
        transactions: count(size),
        archived: <a href={linkTo('archive', { chain: name })}>{count(archivedTo)}</a>,
      }}
    />
  );
}

function HeadsPanel({
  chain,
  detail,
}: {
  readonly chain: ChainOverview;
  readonly detail: ChainDetail;
}): ReactNode {
  const legend = (
    <span className="legend">
      {[...LEVELS.toReversed(), 'held'].map((level) => (
        <span key={level}>
          <i className={`swatch ${level}`} /> {level}
        </span>
      ))}
    </span>
  );
  return (
    <Panel title="Heads" aside={legend}>
      {detail.line.length > 0 ? (
        <BlockLine chain={chain.name} detail={detail} />
      ) : (
        <Empty title="No block has been read yet">
          <ActorLink address={`${chain.name}/${chain.kind === 'followed' ? 'chain-monitor' : 'mirror'}`} />{' '}
          says why.
        </Empty>
      )}
      <BlockedNotice blocked={detail.heads.blocked} />
    </Panel>
  );
}

/** The charts widen a minute at a time. */
function Meters({ samples }: Pick<ChainDetail, 'samples'>): ReactNode {
  const slots = Math.min(60 * Math.max(1, Math.ceil(samples.length / 60)), MAX_SLOTS);
  return (
    <div className="meters">
      <Throughput samples={samples} slots={slots} />
      <CommitLatency samples={samples} slots={slots} />
    </div>
  );
}
