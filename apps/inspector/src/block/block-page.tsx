import type { ChainOverview } from '@pawl/protocol';
import { use, useEffect, useState, type ReactNode } from 'react';
import { count } from '../format';
import { ConnectionContext, useOverview } from '../node/overview';
import { Loading, NotFound } from '../parts/panel';
import { Redirect } from '../routing/navigation';
import { linkTo, type Params } from '../routing/views';
import { FollowedBlock } from './followed-block';
import { OpenBlock } from './open-block';
import { SealedBlock } from './sealed-block';

interface BlockPageProps {
  readonly chain: ChainOverview;
  readonly params: Params<'chains'>;
  readonly which: NonNullable<Params<'chains'>['block']>;
}

export function BlockPage({ chain, params, which }: BlockPageProps): ReactNode {
  const latest = chain.heads.localUnsafe?.number ?? -1;
  const back = linkTo('chains', { chain: chain.name });
  const number = which === 'latest' ? latest : which === 'pending' ? chain.pending?.number : which;
  if (number === undefined || number < 0)
    return (
      <NotFound title={which === 'pending' ? 'No block is open' : 'There is no block yet'} back={back}>
        A block opens when the next transaction executes.
      </NotFound>
    );
  if (number !== which) return <Redirect to={linkTo('chains', { ...params, block: number })} />;
  const Block = chain.kind === 'followed' ? FollowedBlock : SealedBlock;
  if (number <= latest) return <Block chain={chain} params={params} number={number} />;
  if (number === chain.pending?.number)
    return <OpenBlock chain={chain} params={params} block={chain.pending} />;
  return <NoBlock number={number} latest={latest} back={back} />;
}

/** A link may be newer than the overview, so the page waits for the next overview before it says so. */
function NoBlock({
  number,
  latest,
  back,
}: {
  readonly number: number;
  readonly latest: number;
  readonly back: string;
}): ReactNode {
  const { refresh } = use(ConnectionContext);
  const [first] = useState(useOverview());
  useEffect(refresh, []);
  if (useOverview() === first) return <Loading />;
  return (
    <NotFound title={`There is no block ${count(number)}`} back={back}>
      {latest < 0 ? 'The chain has no block yet.' : `The latest is ${count(latest)}.`}
    </NotFound>
  );
}
