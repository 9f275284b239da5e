import { batchOf, examineLog, logOf, type Write } from '@pawl/journal';
import type { World } from '../world';
import { PAGE_BYTES, TEAR_NAMES, TEARS } from './tears';

/** One of RocksDB's blocks, so that the end of a block may fall within the commit too. */
const MAX_EARLIER_PAGES = 8;

type Commits = readonly (readonly Write[])[];

/**
 * Lays out a store's last commits as RocksDB logs them, tears the very last, and has the journal's own rule read the
 * result. True if that commit is lost. A tear may miss it.
 */
export function tearLog(world: World, commits: Commits): boolean {
  const { random } = world;
  // Most commits are smaller than a page, so what came earlier is sized to make a page end within the last.
  const bare = layOut(commits, 0);
  const pageEnd = random.between(bare.synced, bare.written.length);
  const earlierBytes = random.between(1, MAX_EARLIER_PAGES) * PAGE_BYTES - (pageEnd % PAGE_BYTES);
  const { written, synced } = layOut(commits, earlierBytes);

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

/** The log, and its length without the last commit. */
function layOut(commits: Commits, earlierBytes: number): { written: Buffer; synced: number } {
  const earlier: Write[] = [{ kind: 'delete', key: Buffer.alloc(earlierBytes) }];
  let sequence = 1;
  const batches = [earlier, ...commits].map((writes) => {
    const batch = batchOf(sequence, writes);
    sequence += Math.max(1, writes.length);
    return batch;
  });
  return { written: logOf(...batches), synced: logOf(...batches.slice(0, -1)).length };
}
