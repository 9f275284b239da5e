// The part of the tree's work that takes CPU time. A node runs it on a thread of its own.
import { TREE_LIMITS, updateTree, type PageStore, type TreeLimits } from '@pawl/state-tree';
import { parseResults, parseWrites, splitWrites, writesOf, type StateWrite } from '../block-producer/results';

/** A setup hook may write 64 MiB, which is not parsed all at once. */
const SETUP_WRITES_AT_ONCE = 10_000;

/** Writes as they were read. Parsing them is left to the job. */
export type StoredWrites =
  | { readonly results: Uint8Array }
  | { readonly setupWrites: Uint8Array }
  | { readonly entries: readonly StateWrite[] };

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
  return { limits, run: (job) => updateTree(job, parsedWrites(job), limits) };
}

async function* parsedWrites(job: TreeJob): AsyncGenerator<readonly StateWrite[], void> {
  for (let some; (some = await job.nextWrites());) {
    for (const stored of some) {
      if ('entries' in stored) yield stored.entries;
      else if ('results' in stored) yield writesOf(parseResults(stored.results));
      else for (const part of splitWrites(stored.setupWrites, SETUP_WRITES_AT_ONCE)) yield parseWrites(part);
    }
  }
}
