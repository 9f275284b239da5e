import { PawlError, type ChainOverview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count, sentence } from '../format';
import { Lines } from '../parts/long-text';
import { NotFound, Panel, Pending } from '../parts/panel';
import { linkTo, type Params } from '../routing/views';
import { isFalsehood, Verdict } from '../trust/verdict';
import { useVerified } from '../trust/verifier-key';
import { HeaderFacts } from './header-facts';
import { NumberedHeading } from './numbered-heading';
import { Transactions } from './transactions';
import { listingOf } from './tx-listing';
import { useBodies, useSignedIds } from './use-bodies';

interface BatchPageProps {
  readonly chain: ChainOverview;
  readonly params: Params<'chains'>;
  readonly number: number;
}

export function BatchPage({ chain, params: given, number }: BatchPageProps): ReactNode {
  // A batch has no receipts.
  const params = { ...given, reverted: undefined };
  const header = useVerified(chain, `batch ${number}`, (client) => client.batch(number));
  const { value: batch, error } = header;
  const listing = batch && listingOf(batch, params);
  const ids = useSignedIds(chain, 'batch', batch);
  const bodies = useBodies(chain, listing, ids);
  if (error instanceof PawlError && error.code === 'not_found')
    return (
      <NotFound title={`There is no batch ${count(number)}`} back={linkTo('chains', { chain: chain.name })}>
        {sentence(error.detail.split('; ').at(-1) ?? '')}
      </NotFound>
    );
  return (
    <>
      <NumberedHeading
        chain={chain.name}
        kind="batch"
        number={number}
        hasNext={number < (chain.lastBatch ?? 0)}
      />
      <Verdict
        chain={chain}
        checks={{
          'the header': header,
          'the checkpoint': header,
          'the bodies on this page': Boolean(listing?.indexes.length) && bodies,
        }}
      />
      {!batch && !isFalsehood(error) && <Pending error={error} part="The batch" />}
      {batch && (
        <>
          <div className="pair">
            <Panel title="Signed header">
              <HeaderFacts chain={chain.name} kind="batch" header={batch} />
            </Panel>
            <Panel title="Checkpoint">
              <Lines text={batch.checkpoint} />
            </Panel>
          </div>
          <Transactions
            chain={chain.name}
            params={params}
            range={batch}
            idOf={ids.value}
            {...{ listing, bodies }}
          />
        </>
      )}
    </>
  );
}
