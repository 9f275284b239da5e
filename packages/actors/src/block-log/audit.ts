import { appendLeaves, blockLogKey, canonicalJson, entryHashes, hashAt, mustHold } from '@pawl/protocol';
import { rootOf, verifyCheckpoint } from '@pawl/protocol';
import { signedBlocks } from '../block-producer/projection';
import { lastSealed } from '../block-producer/queries';
import type { Audited } from '../definition';
import { entriesOf, type BlockLogEvent } from './events';
import { blockLog } from './model';

export function auditCheckpoint(event: BlockLogEvent, { before, chain, verifier }: Audited): void {
  const { frontier, tileHashes, checkpoint } = event;
  const { size, root } =
    checkpoint === null
      ? { size: frontier.size, root: rootOf(frontier) }
      : verifyCheckpoint(checkpoint, blockLogKey(verifier()));
  mustHold(size <= lastSealed(before, chain) + 1, `block ${size - 1} is logged before it is sealed`);
  const growth = appendLeaves(before.of(blockLog, chain).frontier, entryHashes(entriesOf(event)));
  mustHold(
    size === growth.frontier.size && root === rootOf(growth.frontier),
    `the block log's checkpoint of size ${size} is not that of its entries`,
  );
  mustHold(
    canonicalJson(growth) === canonicalJson({ frontier, tileHashes }),
    `the block log records another tree than its own at size ${size}`,
  );
}

export async function auditEntries(
  { start, frontier, blockHashes }: BlockLogEvent,
  { view, chain }: Audited,
): Promise<void> {
  for (const { number, hash } of await signedBlocks.getRange(view, chain, start, frontier.size - start))
    mustHold(
      hash === hashAt(blockHashes, number - start),
      `entry ${number} of the block log is not of block ${number}`,
    );
}
