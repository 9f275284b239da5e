import { PAGE_SIZES, printable, type HeldTx, type PoolReport } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { bytes, count, duration, shortHash } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { useOverview } from '../node/overview';
import { LIVE, useAnswer } from '../node/use-loaded';
import { ActorTrouble } from '../parts/troubles';
import { Empty, Facts, Panel, Pending } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo } from '../routing/views';

export function MempoolView({ chain: { name: chain, isCopy }, params }: TabProps<'mempool'>): ReactNode {
  const { stopped, readOnly } = useOverview();
  const { value: pool, error } = useAnswer('mempool', { ...params, chain }, { ...LIVE, keep: true });
  function whyNone(): string {
    if (stopped) return 'A mempool lives in memory, so a stopped node has none.';
    if (isCopy) return "Transactions wait in the operator's mempool, and a mirror has none.";
    return readOnly
      ? 'Only the node that takes writes has one.'
      : 'Transactions are sequenced as they come. The setting mempool turns one on.';
  }
  return (
    <>
      <TabHeading chain={chain} title="mempool">
        {pool && (
          <Facts
            of={{
              window: duration(pool.windowMs),
              'in the open window': count(pool.inWindows),
              held: `${count(pool.heldCount)} of at most ${count(pool.maxHeld)}`,
            }}
          />
        )}
      </TabHeading>
      <ActorTrouble address={`${chain}/mempool`} />
      {pool === undefined && <Pending error={error} part="The mempool" />}
      {pool === null && <Empty title="No mempool runs here">{whyNone()}</Empty>}
      {pool && <Held chain={chain} params={params} pool={pool} />}
    </>
  );
}

function Held({
  chain,
  params: { id, from = 0 },
  pool,
}: {
  readonly chain: string;
  readonly params: TabProps<'mempool'>['params'];
  readonly pool: PoolReport;
}): ReactNode {
  const pages = {
    [id ? 'All' : 'First']: (id !== undefined || from > 0) && linkTo('mempool', { chain }),
    Later:
      !id &&
      from + PAGE_SIZES.held < pool.heldCount &&
      linkTo('mempool', { chain, from: from + PAGE_SIZES.held }),
  };
  const txLink = (tx: string): string => linkTo('chains', { chain, tx });
  return (
    <Panel title="Held transactions" aside={<Pager to={pages} />}>
      {pool.held.length === 0 && id && (
        <Empty title="That transaction is not held">
          It was dropped, or <a href={txLink(id)}>has been sequenced</a>.
        </Empty>
      )}
      {pool.held.length === 0 && !id && (
        <Empty title="None is held">
          A transaction whose nonce leaves a gap waits here for {duration(pool.holdMs)}, and is then dropped.
        </Empty>
      )}
      <Table<HeldTx>
        stacks
        rows={pool.held}
        keyOf={(tx) => tx.id}
        columns={[
          {
            title: 'Id',
            width: 124,
            className: 'mono',
            cell: (tx) => <a href={txLink(tx.id)}>{shortHash(tx.id)}</a>,
          },
          { title: 'Sender', className: 'mono soft wraps', cell: ({ sender }) => printable(sender) },
          { title: 'Nonce', width: 72, className: 'number', cell: ({ nonce }) => count(nonce) },
          {
            title: 'Waits for',
            width: 160,
            cell: ({ nonce, awaitedNonce }) =>
              awaitedNonce < nonce ? `nonce ${count(awaitedNonce)}` : "its sender's next request",
          },
          {
            title: 'Dropped in',
            width: 92,
            className: 'number',
            cell: ({ dropsInMs }) => duration(dropsInMs),
          },
          { title: 'Priority', width: 72, className: 'number optional', cell: ({ priority }) => priority },
          { title: 'Size', width: 80, className: 'number faded optional', cell: (tx) => bytes(tx.bytes) },
        ]}
      />
    </Panel>
  );
}
