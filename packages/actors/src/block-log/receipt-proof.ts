import { entryHashes, inclusionProofIn, PawlError, type ReceiptProof } from '@pawl/protocol';
import type { Line } from '@pawl/runtime';
import { hasReceipts, readContents } from '../block-producer/contents';
import { signedBlocks } from '../block-producer/projection';
import { blockEnds } from '../block-producer/queries';
import { receiptOf, type StoredResult } from '../block-producer/results';
import type { Core } from '../core';
import { indexOfId } from '../sequencer/queries';
import { loggedTo } from './model';
import { readEntry } from './projection';

/** A block's tree of receipts is not stored, so this reads and hashes all of them. */
export async function proveReceipt(
  core: Core,
  chain: string,
  id: string,
  turns: Line,
): Promise<Omit<ReceiptProof, 'logProof'>> {
  const index = await indexOfId(core, chain, id);
  return core.log.read(async (view, states) => {
    if (index >= blockEnds(states, chain).sealed)
      throw new PawlError('not_yet', `transaction ${index} is not in a sealed block yet`);
    const stored = { catalog: core.log.catalog, view, chain };
    const block = await signedBlocks.locate(view, chain, index);
    if (!(await hasReceipts(stored, block)))
      throw new PawlError(
        'not_found',
        `no app ran in block ${block.number}, so transaction ${index} has no receipt`,
      );
    if (block.number >= loggedTo(states, chain))
      throw new PawlError('not_yet', `block ${block.number} is not in the block log yet`);

    const { results } = await readContents(stored, block);
    const leaves: Uint8Array[] = [];
    for await (const { start, end } of turns.slices(results.length))
      leaves.push(entryHashes(results.slice(start, end).map(({ receiptJson }) => receiptJson)));
    return {
      receipt: receiptOf(results[index - block.start] as StoredResult),
      hashes: inclusionProofIn(Buffer.concat(leaves), index - block.start),
      block,
      stateRoot: (await readEntry(view, chain, block.number)).stateRoot,
    };
  });
}
