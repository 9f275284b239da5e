// The part of the tree's work that takes CPU time. A node runs it on a thread of its own.
import { TREE_LIMITS, updateTree, type Feed, type PageStore, type TreeLimits } from '@pawl/state-tree';
import { splitWrites } from '../block-producer/results';
import { feedResults, feedWrites } from './feed';

/** A setup hook may write 64 MiB, which is more than one batch holds. */
const WRITES_PER_FEED = 10_000;

/** Text in the format of `block-producer/results.ts`: whole results, or pairs alone. */
export type StoredWrites = { readonly results: Uint8Array } | { readonly pairs: Uint8Array };

export interface TreeJob extends PageStore {
  /** The next writes to apply, or null after the last. */
  nextWrites(): Promise<readonly StoredWrites[] | null>;
}

export interface TreeRunner {
  readonly limits: TreeLimits;
  /** Resolves with the root after the job's writes. It rejects with the very error that one of the job's methods did. */
  run(job: TreeJob): Promise<string>;
  close?(): Promise<unknown>;
}

export function runTreesInPlace(limits: TreeLimits = TREE_LIMITS): TreeRunner {
  return { limits, run: (job) => updateTree(job, feedsOf(job), limits) };
}

async function* feedsOf(job: TreeJob): AsyncGenerator<Feed, void> {
  for (let next = job.nextWrites(), some; (some = await next);) {
    // The next writes are read while these are taken. A failure of that read is met at the next `await`.
    (next = job.nextWrites()).catch(() => undefined);
    for (const stored of some) {
      if ('results' in stored) yield (batch) => feedResults(batch, stored.results);
      else
        for (const part of splitWrites(stored.pairs, WRITES_PER_FEED))
          yield (batch) => feedWrites(batch, part);
    }
  }
}
