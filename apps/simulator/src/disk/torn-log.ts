import { batchOf, examineLog, logOf, type Write } from '@pawl/journal';
import type { World } from '../world';
import { TEAR_NAMES, TEARS } from './tears';

const MAX_EARLIER_BYTES = 32 * 1024;

/**
 * Lays out a store's last commits as RocksDB logs them, tears the very last, and has the journal's own rule read the
 * result. True if that commit is lost. A tear may miss it, as when it has only one page.
 */
export function tearLog(world: World, commits: readonly (readonly Write[])[]): boolean {
  const { random } = world;
  // What came earlier decides where the ends of pages and blocks fall.
  const earlier: Write[] = [{ kind: 'delete', key: Buffer.alloc(random.below(MAX_EARLIER_BYTES)) }];
  let sequence = 1;
  const batches = [earlier, ...commits].map((writes) => {
    const batch = batchOf(sequence, writes);
    sequence += Math.max(1, writes.length);
    return batch;
  });
  const [written, synced] = [logOf(...batches), logOf(...batches.slice(0, -1)).length];

  const how = random.pick(TEAR_NAMES);
  const torn = TEARS[how](Buffer.from(written), synced, random);
  if (torn.equals(written)) return false;
  world.note('disk', `the unsynced commit is torn: ${how}`);
  world.reach(`torn commit: ${how}`);

  const { wholeBytes, rest } = examineLog(torn, 'commits');
  if (rest === 'damage') world.fail('Everything finalizes', `a torn commit (${how}) is refused as damage`);
  if (wholeBytes < synced)
    world.fail('Acknowledged means durable', 'a synced commit is cut off with a torn one');
  if (wholeBytes > synced) world.fail('Loud', `a torn commit (${how}) is taken for whole`);
  return true;
}
