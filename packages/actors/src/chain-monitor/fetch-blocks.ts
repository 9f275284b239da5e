import { emptyHeight } from '../head-tracker/empty-heights';
import type { EvmBlock } from '../head-tracker/events';
import type { StoredHeader } from '../head-tracker/projection';
import { EvmError, type EvmHeader } from './evm-reader';
import { withLogs } from './fetch-logs';
import { Gap, headerAt } from './heights';
import type { Session } from './session';

export interface Stretch {
  /** The last block that is stored. */
  readonly tip: StoredHeader;
  readonly latest: EvmHeader;
  /** How many blocks may be on their way at once. */
  readonly window: number;
  /** Whether to begin no further block. Those on their way still arrive. */
  isEnough(next: number): boolean;
}

/** The descendants of `tip` in order. Each comes last in a list, after the empty heights that lead up to it. */
export async function* fetchBlocks(
  session: Session,
  { tip, latest, window, isEnough }: Stretch,
): AsyncGenerator<EvmBlock[], void> {
  async function fetchBlock(height: number): Promise<EvmBlock | EvmError> {
    const header = height === latest.number ? latest : await headerAt(session, height);
    return header instanceof EvmError ? header : withLogs(session, header);
  }
  const inFlight: Promise<EvmBlock | EvmError>[] = [];
  let parent = tip;
  let gap = new Gap();
  for (let next = tip.number + 1; ;) {
    // Only the block after a gap can prove it, so the search does not end inside one.
    while (next <= latest.number && inFlight.length < window && (gap.cause || !isEnough(next))) {
      const block = fetchBlock(next++);
      block.catch(() => undefined); // It is thrown in its turn, unless an earlier failure comes first.
      inFlight.push(block);
    }
    const block = await inFlight.shift();
    if (!block) return;
    if (block instanceof EvmError) {
      gap.widen(block);
      continue;
    }
    if (block.parent !== parent.hash)
      throw gap.cause ?? new Error(`the RPC's block ${block.number} is not a child of the one before`);
    const length = block.number - parent.number - 1;
    yield [...Array.from({ length }, (_, i) => emptyHeight(parent.number + 1 + i, parent)), block];
    parent = block;
    gap = new Gap();
  }
}
