// Some chains leave heights without a block, as Filecoin does in a null round. Such a height is stored as a block
// with no logs whose hash and parent are both the hash of the last real block. So every height has a row, and
// every row's parent is the hash in the row before. No head ever names one.
import type { EvmBlock } from './events';

export function emptyHeight(number: number, { hash, timestamp }: Omit<EvmBlock, 'logs'>): EvmBlock {
  return { number, hash, parent: hash, timestamp, logs: [] };
}

/** Block 0 is exempt, because a chain may give zeros for both its hash and its parent. */
export function isEmptyHeight({ number, hash, parent }: Omit<EvmBlock, 'logs'>): boolean {
  return hash === parent && number > 0;
}
