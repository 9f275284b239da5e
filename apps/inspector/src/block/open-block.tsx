import type { ChainOverview, PendingBlock } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { useOverview } from '../node/overview';
import { clientOf } from '../node/requests';
import { useLoaded } from '../node/use-loaded';
import { Badge, Notice, Panel } from '../parts/panel';
import type { Params } from '../routing/views';
import { idsIn, readBodies } from './bodies';
import { HeaderFacts } from './header-facts';
import { NumberedHeading } from './numbered-heading';
import { StateDiff } from './state-diff';
import { Transactions } from './transactions';
import { listingOf, revertedIn } from './tx-listing';

interface OpenBlockProps {
  readonly chain: ChainOverview;
  readonly params: Params<'chains'>;
  readonly block: PendingBlock;
}

/** The pending block. It is read again whenever it has grown. */
export function OpenBlock({ chain: { name }, params, block }: OpenBlockProps): ReactNode {
  const { stopped } = useOverview();
  const { value: contents, error } = useLoaded(
    `pending ${block.end}`,
    async () => {
      const client = clientOf(name);
      const wanted = { receipts: true, diff: true };
      const pending = await client.pendingBlock(wanted);
      // It may have been sealed since the overview.
      return pending?.number === block.number ? pending : client.block(block.number, wanted);
    },
    { keep: true },
  );
  const receipts = contents?.receipts;
  const listing = contents && listingOf(contents, params, params.reverted && revertedIn(receipts ?? []));
  const indexes = listing?.indexes ?? [];
  const bodies = useLoaded(
    listing ? `bodies ${indexes.join()}` : null,
    () => readBodies(clientOf(name), indexes, null),
    { keep: true },
  );
  const idOf = idsIn(receipts, block);
  return (
    <>
      <NumberedHeading chain={name} kind="block" number={block.number} hasNext={false}>
        <Badge tone="warn">pending</Badge>
      </NumberedHeading>
      <Notice tone="quiet" title="Not verified">
        The block is still open, so nothing has signed these results yet.{' '}
        {stopped
          ? 'They are durable, and the block goes on when the node starts.'
          : 'They are checked here once it is sealed.'}
      </Notice>
      <Panel title="So far">
        <HeaderFacts chain={name} kind="block" header={block} />
      </Panel>
      <Transactions
        chain={name}
        params={params}
        range={contents ?? block}
        {...{ listing, idOf, bodies }}
        receipts={{ value: receipts, error }}
      />
      <StateDiff chain={name} params={params} diff={{ value: contents?.diff, error }} />
    </>
  );
}
