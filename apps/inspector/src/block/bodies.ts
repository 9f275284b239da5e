// A node's list of transactions is only its word. These tie each body to a signed header.
import type { Chain } from '@pawl/client';
import { extendChainHash, fromBase64, HASH_BYTES, hashAt, mustHold, parseBase64, txId } from '@pawl/protocol';
import type { Batch, Block, Receipt } from '@pawl/protocol';
import { ask } from '../node/requests';

/** Gives the id that a header has signed for an index. */
export type SignedIds = (index: number) => string;

/** The ids of a block or batch. They lead from its parent's chain hash to its own, and no others can. */
export async function readSignedIds(
  chain: string,
  header: Block | Batch,
  parent: Promise<Block | Batch>,
): Promise<SignedIds> {
  const { start, end } = header;
  const [{ chainHash }, answer] = await Promise.all([parent, ask('ids', { chain, start, end })]);
  const ids = fromBase64(answer.ids);
  mustHold(
    ids.length === HASH_BYTES * (end - start) && extendChainHash(chainHash, ids) === header.chainHash,
    'the node sent other ids than the header signs',
  );
  return (index) => hashAt(ids, index - start);
}

/** The ids that a block's receipts have, if it has any. */
export function idsIn(
  receipts: readonly Receipt[] | undefined,
  { start }: { readonly start: number },
): SignedIds | undefined {
  return receipts?.length ? (index) => receipts[index - start]?.id ?? '' : undefined;
}

/** The bodies at these rising indexes. It fails unless each hashes to its id. */
export async function readBodies(
  client: Chain,
  indexes: readonly number[],
  idOf: SignedIds | null,
): Promise<Map<number, Uint8Array>> {
  const bodies = new Map<number, Uint8Array>();
  async function readRun(start: number, end: number): Promise<void> {
    // A page of large bodies ends early.
    for (let from = start; from < end;) {
      const { txs } = await client.txs({ from, limit: end - from });
      mustHold(txs.length > 0, `the node withholds transaction ${from}`);
      for (const tx of txs.slice(0, end - from)) {
        const body = parseBase64(tx.body);
        mustHold(
          body !== undefined && (!idOf || txId(body) === idOf(from)),
          `the node sent another body for transaction ${from} than was signed`,
        );
        bodies.set(from++, body);
      }
    }
  }
  const starts = indexes.filter((index, i) => indexes[i - 1] !== index - 1);
  const lasts = indexes.filter((index, i) => indexes[i + 1] !== index + 1);
  await Promise.all(starts.map((start, i) => readRun(start, (lasts[i] as number) + 1)));
  return bodies;
}
