import type { Batch, Block, ChainOverview } from '@pawl/protocol';
import type { Loaded } from '../node/use-loaded';
import { useVerified } from '../trust/verifier-key';
import { readBodies, readSignedIds, type SignedIds } from './bodies';
import type { TxListing } from './tx-listing';

type Outcome<T> = Pick<Loaded<T>, 'value' | 'error'>;

/** Without a header, it reads nothing. */
export function useSignedIds(
  chain: ChainOverview,
  kind: 'block' | 'batch',
  header: Block | Batch | undefined,
): Outcome<SignedIds> {
  const what = header && header.start < header.end ? `ids ${header.hash}` : null;
  return useVerified(chain, what, (client) =>
    readSignedIds(chain.name, header as Block | Batch, client[kind]((header?.number ?? 0) - 1)),
  );
}

/** The bodies of one page, each checked against its signed id. */
export function useBodies(
  chain: ChainOverview,
  listing: TxListing | undefined,
  ids: Outcome<SignedIds>,
): Outcome<ReadonlyMap<number, Uint8Array>> {
  const { value: idOf, error } = ids;
  const indexes = listing?.indexes ?? [];
  const what = idOf && listing ? `bodies ${indexes.map(idOf).join()}` : null;
  const bodies = useVerified(chain, what, (client) => readBodies(client, indexes, idOf as SignedIds));
  return error ? { error } : bodies;
}
