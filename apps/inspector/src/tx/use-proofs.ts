import type { InclusionProof } from '@pawl/client';
import { fromBase64, mustHold, receiptEntry, txId } from '@pawl/protocol';
import type { ChainOverview, Journey, Receipt, ReceiptProof } from '@pawl/protocol';
import type { Loaded } from '../node/use-loaded';
import { isMissing } from '../parts/panel';
import { useVerified } from '../trust/verifier-key';

export interface Proofs {
  readonly inclusion: Loaded<InclusionProof>;
  readonly receipt: Loaded<ReceiptProof>;
}

/** Both are checked against what is on the screen. Each key holds all of that, so a later answer is checked anew. */
export function useProofs(
  chain: ChainOverview,
  { id, index, body, batch, block, receipt, reached }: Journey,
): Proofs {
  const inclusion = useVerified(
    chain,
    batch === null ? null : JSON.stringify([id, index, body]),
    async (client) => {
      const proof = await client.proof(id);
      mustHold(proof.index === index, `the proof is for index ${proof.index}`);
      mustHold(isMissing(body) || txId(fromBase64(body)) === id, 'the body is not the one that was signed');
      return proof;
    },
  );

  const shown = receipt === null || isMissing(receipt) || !reached.sealed ? null : receipt;
  const receiptProof = useVerified(chain, shown && JSON.stringify([id, block, shown]), async (client) => {
    const proof = await client.proveReceipt(id, { timeoutMs: 0 });
    mustHold(
      receiptEntry(proof.receipt) === receiptEntry(shown as Receipt),
      'the receipt is not the one that was signed',
    );
    mustHold(proof.block.number === block, `the receipt is in block ${proof.block.number}`);
    return proof;
  });
  return { inclusion, receipt: receiptProof };
}
