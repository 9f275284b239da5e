import { BlocksSettled, type SettledBlock } from './events';
import type { SettlerState } from './model';

export type SettledHeads = Pick<BlocksSettled, 'safe' | 'finalized'>;

export function headsIn({ safe, finalized }: SettlerState): SettledHeads {
  if (!safe || !finalized) throw new Error('block 0 is not settled yet');
  return { safe, finalized };
}

export function higher(block: SettledBlock, other: SettledBlock | undefined): SettledBlock {
  return other && other.number > block.number ? other : block;
}

/** The event, if any, that takes the heads there. Finalized only rises, and carries safe with it. */
export function moveHeads(state: SettlerState, to: Partial<SettledHeads>): BlocksSettled[] {
  const before = headsIn(state);
  const finalized = higher(before.finalized, to.finalized);
  const safe = higher(to.safe ?? before.safe, finalized);
  const moved = safe.number !== before.safe.number || finalized.number !== before.finalized.number;
  return moved ? [BlocksSettled.make({ safe, finalized })] : [];
}
