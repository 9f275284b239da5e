import type { Batch, Block, ChainOverview, Receipt } from '@pawl/protocol';
import type { Loaded } from '../node/use-loaded';
import { useVerified } from '../trust/verifier-key';
import { readBodies, readSignedIds, type SignedIds } from './bodies';
import type { TxListing } from './tx-listing';

interface Bodies {
  readonly idOf: SignedIds | undefined;
  readonly bodies: Pick<Loaded<ReadonlyMap<number, Uint8Array>>, 'value' | 'error'>;
}

/** The verified bodies of one page. Verified receipts give their ids, and without any the chain hash does. */
export function useBodies(
  chain: ChainOverview,
  kind: 'block' | 'batch',
  header: Block | Batch | undefined,
  listing: TxListing | undefined,
  receipts?: Loaded<readonly Receipt[]>,
): Bodies {
  const { hash, number = 0, start = 0, end = 0 } = header ?? {};
  const needsIds = start < end && (!receipts || receipts.error !== undefined);
  const ids = useVerified(chain, needsIds ? `ids ${hash}` : null, async (client) => ({
    idOf: await readSignedIds(chain.name, header as Block | Batch, client[kind](number - 1)),
  }));
  const signed = receipts?.value;
  const idOf = signed ? (index: number) => signed[index - start]?.id ?? '' : ids.value?.idOf;
  const indexes = listing?.indexes ?? [];
  const bodies = useVerified(chain, idOf && listing ? `bodies ${hash} ${indexes.join()}` : null, (client) =>
    readBodies(client, indexes, idOf as SignedIds),
  );
  return { idOf, bodies: ids.error ? { error: ids.error } : bodies };
}
