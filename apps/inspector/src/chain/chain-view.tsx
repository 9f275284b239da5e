import type { ReactNode } from 'react';
import { BatchPage } from '../block/batch-page';
import { BlockPage } from '../block/block-page';
import type { TabProps } from '../frame/chain-frame';
import { NotFound } from '../parts/panel';
import { linkTo } from '../routing/views';
import { TxPage } from '../tx/tx-page';
import { ChainSummary } from './chain-summary';

export function ChainView({ chain, params }: TabProps<'chains'>): ReactNode {
  const { tx, block, batch } = params;
  const named = [tx, block, batch].filter((each) => each !== undefined).length;
  const back = linkTo('chains', { chain: chain.name });
  if (named === 0) return <ChainSummary chain={chain} params={params} />;
  if (named > 1)
    return (
      <NotFound title="This address shows nothing" back={back}>
        It may name a transaction, a block or a batch, but only one of them.
      </NotFound>
    );
  if (chain.kind === 'followed' && block === undefined)
    return (
      <NotFound title={`${chain.name} is followed`} back={back}>
        The node keeps its heads and logs, and none of its transactions.
      </NotFound>
    );
  if (tx !== undefined) return <TxPage key={tx} chain={chain} params={params} query={tx} />;
  if (block !== undefined) return <BlockPage key={block} chain={chain} params={params} which={block} />;
  return <BatchPage key={batch} chain={chain} params={params} number={batch as number} />;
}
