import { batchOf, examineLog, logOf, nextHeader, type Write } from '@pawl/journal';
import type { World } from '../world';
import { PAGE_BYTES, TEAR_NAMES, TEARS } from './tears';

/** One of RocksDB's blocks, so that the end of a block may fall within the commit too. */
const MAX_EARLIER_PAGES = 8;

type Commits = readonly (readonly Write[])[];

/**
 * Lays out a store's last commits as RocksDB logs them, and tears the very last in each way that a power cut can.
 * The journal's own rule must cut off that commit and no other, whichever way it is torn.
 */
export function tearLog(world: World, commits: Commits): void {
  const { random } = world;
  // Most commits are smaller than a page, so what came earlier is sized to make a page end within the last.
  const bare = layOut(commits, 0);
  const pageEnd = random.between(bare.synced, bare.written.length);
  const earlierBytes = random.between(1, MAX_EARLIER_PAGES) * PAGE_BYTES - (pageEnd % PAGE_BYTES);
  const { written, synced } = layOut(commits, earlierBytes);

  for (const how of TEAR_NAMES) {
    const torn = TEARS[how](Buffer.from(written), synced, random);
    // The last few bytes of a block are padding, so a tear that hits only those leaves the commit whole.
    if (torn.subarray(nextHeader(synced)).equals(written.subarray(nextHeader(synced)))) continue;
    world.reach(`torn commit: ${how}`);
    const { wholeBytes, rest } = examineLog(torn, 'commits');
    if (rest === 'damage') world.fail('Everything finalizes', `a torn commit (${how}) is refused as damage`);
    if (wholeBytes < synced)
      world.fail('Acknowledged means durable', `a synced commit is cut off with a torn one (${how})`);
    if (wholeBytes > synced) world.fail('Loud', `a torn commit (${how}) is taken for whole`);
  }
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
