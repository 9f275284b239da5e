import { printable, type FollowedLogEntry } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { levelOf } from '../chain/levels';
import type { TabProps } from '../frame/chain-frame';
import { clientOf } from '../node/requests';
import { LIVE, useLoaded } from '../node/use-loaded';
import { LongText } from '../parts/long-text';
import { Badge, Empty, Panel, Pending } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo } from '../routing/views';
import { NumberedHeading } from './numbered-heading';

const PAGE_LOGS = 25;

/** Of an EVM chain's block, the node keeps the logs. A reorganisation may replace them until the block is finalized. */
export function FollowedBlock({
  chain: { name: chain, heads },
  params: { from = 0 },
  number,
}: TabProps<'chains'> & { readonly number: number }): ReactNode {
  const level = levelOf(heads, number);
  const { value: page, error } = useLoaded(
    `${from} ${level}`,
    () => clientOf(chain).logs({ from: `${number}:${from}`, to: number + 1, limit: PAGE_LOGS }),
    { ...(level !== 'finalized' && LIVE), keep: true },
  );
  const logs = (page?.logs ?? []) as readonly FollowedLogEntry[];
  const pages = {
    First: from > 0 && linkTo('chains', { chain, block: number }),
    Later:
      logs.length > 0 &&
      typeof page?.next === 'string' &&
      linkTo('chains', { chain, block: number, from: from + logs.length }),
  };
  return (
    <>
      <NumberedHeading
        chain={chain}
        kind="block"
        number={number}
        hasNext={number < (heads.localUnsafe?.number ?? 0)}
      >
        <Badge tone={level === 'finalized' ? 'good' : 'quiet'}>{level}</Badge>
      </NumberedHeading>
      <Panel title="Logs" aside={<Pager to={pages} />}>
        {!page && <Pending error={error} part="The logs" />}
        {page && logs.length === 0 && (
          <Empty title="The node has no log here">
            Of a followed chain it keeps only heads and logs, from its start block on.
          </Empty>
        )}
        <Table
          stacks
          rows={logs}
          keyOf={({ logIndex }) => logIndex}
          columns={[
            { title: 'Log', width: 56, className: 'number', cell: ({ logIndex }) => logIndex },
            { title: 'Address', className: 'mono wraps', cell: ({ origin }) => printable(origin) },
            {
              title: 'Topics',
              className: 'mono soft wraps',
              cell: ({ topics }) => topics.map((topic, i) => <div key={i}>{printable(topic)}</div>),
            },
            { title: 'Data', className: 'mono soft wraps', cell: ({ data }) => <LongText text={data} /> },
          ]}
        />
      </Panel>
    </>
  );
}
