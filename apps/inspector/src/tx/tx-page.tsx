import { isHash, parseCount, type ChainOverview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { useOverview } from '../node/overview';
import { LIVE, LIVE_MS, useAnswer } from '../node/use-loaded';
import { Failure, NotFound, Pending } from '../parts/panel';
import { Redirect } from '../routing/navigation';
import { linkTo, type Params } from '../routing/views';
import { TxDetail } from './tx-detail';

interface TxPageProps {
  readonly chain: ChainOverview;
  readonly params: Params<'chains'>;
  /** An index or an id. */
  readonly query: string;
}

export function TxPage({ chain, params, query }: TxPageProps): ReactNode {
  const { stopped } = useOverview();
  const { name, size } = chain;
  const tx = query.toLowerCase().replace(/^0x/, '');
  const isWellFormed = isHash(tx) || parseCount(query) !== undefined;
  const { value: journey, error } = useAnswer('journey', isWellFormed ? { chain: name, tx } : null, {
    againInMs: (last) => (last?.status === 'finalized' ? null : LIVE_MS),
  });
  const pool = useAnswer('mempool', journey === null && isHash(tx) ? { chain: name, id: tx } : null, LIVE);

  if (journey?.chain === name)
    return (
      <>
        <Failure error={error} part="Its progress" />
        <TxDetail chain={chain} params={params} journey={journey} />
      </>
    );
  if (journey) return <Redirect to={linkTo('chains', { ...params, chain: journey.chain })} />;
  if (pool.value?.held.length) return <Redirect to={linkTo('mempool', { chain: name, id: tx })} />;
  if (journey === undefined && isWellFormed) return <Pending error={error} part="The transaction" />;
  const advice = isWellFormed && !stopped ? ' If it is on its way, it shows here once it is durable.' : '';
  return (
    <NotFound title="No transaction matches" back={linkTo('chains', { chain: name })}>
      {`${size > 0 ? `Give an id of 64 hex digits, or an index below ${count(size)}.` : `${name} has no transaction yet.`}${advice}`}
    </NotFound>
  );
}
