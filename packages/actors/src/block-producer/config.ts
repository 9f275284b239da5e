import type { PublicConfig } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import { missingRow } from '../missing-row';
import { readOpening, type StoredChain } from './contents';
import { blockProducer } from './model';
import { signedBlocks } from './projection';

/** The config of a sealed or pending block. Only the first of a series of blocks with one config holds it. */
export async function readConfig(stored: StoredChain, states: States, number: number): Promise<PublicConfig> {
  const { view, chain } = stored;
  const { pending } = states.of(blockProducer, chain);
  const hashOf = async (block: number): Promise<string> =>
    (pending?.number === block ? pending : await signedBlocks.get(view, chain, block)).configHash;

  const wanted = await hashOf(number);
  let [other, first] = [-1, number];
  // The parent is tried first, so that a block which begins a series needs no older event.
  for (let middle = number - 1; middle > other; middle = Math.floor((other + first) / 2)) {
    if ((await hashOf(middle)) === wanted) first = middle;
    else other = middle;
  }
  const opening = await readOpening(stored, first);
  const limits = opening && (opening.type === 'BlockOpened' ? opening.newConfig : opening.newLimits);
  if (!limits) throw missingRow(chain, `the config of block ${first}`);
  const { maxTxs, maxBytes, maxGas } = limits;
  return { app: opening.app, maxTxs, maxBytes, maxGas };
}
