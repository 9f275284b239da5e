import { printable, type InboxFilter, type InboxSource, type WaitingLog } from '@pawl/protocol';
import type { ReactNode } from 'react';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { useOverview } from '../node/overview';
import { LIVE, useAnswer } from '../node/use-loaded';
import { ChainLink, LinkedText, LogLink, NumberLink } from '../parts/links';
import { Empty, Notice, Panel, Pending } from '../parts/panel';
import { Table } from '../parts/table';
import { ActorTrouble } from '../parts/troubles';
import { linkTo } from '../routing/views';

export function InboxView({ chain: { name: chain } }: TabProps<'inbox'>): ReactNode {
  const { value: inbox, error } = useAnswer('inbox', { chain }, LIVE);
  return (
    <>
      <TabHeading chain={chain} title="inbox" />
      {!inbox && <Pending error={error} part="The inbox" />}
      {inbox?.sources.length === 0 && (
        <Empty title="The chain has no inbox">
          The setting <code>inbox</code> hands an app the logs of other chains.
        </Empty>
      )}
      {inbox?.obstacle &&
        inbox.sources.some(
          ({ waiting, filters }) => waiting.length > 0 || filters.some(({ next }) => !next),
        ) && (
          <Notice tone="warn" title="Deliveries wait">
            {printable(inbox.obstacle)}
          </Notice>
        )}
      {inbox?.sources.map((source) => (
        <Source key={source.chain} chain={chain} source={source} isHeld={inbox.obstacle !== null} />
      ))}
    </>
  );
}

interface SourceProps {
  readonly chain: string;
  readonly source: InboxSource;
  readonly isHeld: boolean;
}

function Source({ chain, source, isHeld }: SourceProps): ReactNode {
  const { chain: name, record, filters, lastFinal, waiting, mayHaveMore } = source;
  const isFollowed = useOverview().chains.some((each) => each.name === name && each.kind === 'followed');
  const final = isFollowed ? 'cross-finalized' : 'sealed';
  const aside = (
    <>
      <span>
        <ChainLink chain={name} />{' '}
        {lastFinal < 0 ? (
          `has no ${final} block`
        ) : (
          <>
            is {final} up to <NumberLink chain={name} kind="block" number={lastFinal} isNamed />
          </>
        )}
      </span>
      <a className="button" href={linkTo('state', { chain, key: record })}>
        Past deliveries
      </a>
    </>
  );
  function cursor({ next, active }: InboxFilter): ReactNode {
    if (!next) return 'Delivery has not begun.';
    const place = `All before log ${next.logIndex} in block ${next.block} are delivered.`;
    return <LinkedText chain={name} text={active ? place : `${place} The entry has left the config.`} />;
  }
  const awaited = ({ isFinal }: WaitingLog): string =>
    !isFinal ? `its block to be ${final}` : isHeld ? 'deliveries to go on' : 'its turn';
  return (
    <Panel title={`From ${printable(name)}`} aside={aside}>
      <ActorTrouble address={`${name}/${isFollowed ? 'chain-monitor' : 'block-producer'}`} />
      <Table
        stacks
        rows={filters}
        keyOf={({ address, topic, fromBlock }) => `${address} ${topic} ${fromBlock}`}
        columns={[
          { title: 'Topic', className: 'mono wraps', cell: ({ topic }) => printable(topic ?? 'any') },
          isFollowed && {
            title: 'Address',
            className: 'mono wraps',
            cell: ({ address }) => printable(address ?? 'any'),
          },
          { title: 'From block', width: 100, className: 'number', cell: ({ fromBlock }) => fromBlock },
          { title: 'Progress', className: 'wraps soft', cell: cursor },
        ]}
      />
      <Table
        stacks
        rows={waiting}
        keyOf={({ block, logIndex }) => `${block} ${logIndex}`}
        columns={[
          { title: 'Not yet delivered', cell: (log) => <LogLink chain={name} {...log} /> },
          { title: 'Topic', className: 'mono soft', cell: ({ topic }) => printable(topic ?? '') },
          { title: 'Waits for', cell: awaited },
        ]}
      />
      <p className="footnote">
        {mayHaveMore ? 'More logs may wait behind these.' : waiting.length === 0 && 'No log waits.'}
      </p>
    </Panel>
  );
}
