// What a chain-monitor reports. One that was restarted may repeat itself, so what no longer fits is dropped.
import type { Reader } from '@pawl/runtime';
import {
  BlockObserved,
  ChainAnchored,
  SourceFetched,
  type EvmBlock,
  type HeadTrackerEvent,
  type Position,
  type Positions,
} from './events';
import { trackedChain, type HeadTrackerState, type TrackedChain } from './model';
import { requireEvmHeader } from './projection';

/** Blocks to store. The cross heads follow once they are durable. */
export type Addition =
  | { readonly kind: 'anchor'; readonly chainId: number; readonly block: EvmBlock }
  | { readonly kind: 'blocks'; readonly blocks: readonly EvmBlock[] }
  | { readonly kind: 'source'; readonly block: EvmBlock };

/** Local heads to move. They may fall, so the cross heads move in the same commit. */
export type Revision =
  | { readonly kind: 'rewind'; readonly to: Position }
  | { readonly kind: 'tags'; readonly safe: Position; readonly finalized: Position };

export function add(state: HeadTrackerState, chain: string, addition: Addition): HeadTrackerEvent[] {
  const tracked = trackedChain(state, chain);
  switch (addition.kind) {
    case 'anchor':
      return tracked ? [] : [ChainAnchored.make({ chain, chainId: addition.chainId, block: addition.block })];
    case 'blocks': {
      const continues = addition.blocks[0]?.parent === tracked?.local.unsafe.hash;
      return continues ? addition.blocks.map((block) => BlockObserved.make({ chain, block })) : [];
    }
    case 'source': {
      const { block } = addition;
      return block.number < (tracked?.followed?.anchor ?? 0) ? [SourceFetched.make({ chain, block })] : [];
    }
  }
}

/** The local heads after a revision, or null if it names a block that is gone or would undo a finalized one. */
export async function revise(
  { name, local }: TrackedChain,
  revision: Revision,
  reader: Reader,
): Promise<Positions | null> {
  const revised =
    revision.kind === 'tags'
      ? { ...local, safe: revision.safe, finalized: revision.finalized }
      : {
          ...local,
          unsafe: revision.to,
          safe: revision.to.number < local.safe.number ? revision.to : local.safe,
        };
  if (revised.finalized.number < local.finalized.number || revised.safe.number < revised.finalized.number)
    return null;
  const stored = await Promise.all(
    Object.values(revised).map(
      async ({ number, hash }) =>
        number <= local.unsafe.number && (await requireEvmHeader(reader, name, number)).hash === hash,
    ),
  );
  return stored.every(Boolean) ? revised : null;
}
