import type { StoredChain } from '@pawl/actors';
import { SegmentError } from '@pawl/journal';
import { explainSegment, type Node } from '@pawl/node';
import { PawlError, type Missing } from '@pawl/protocol';
import type { States, View } from '@pawl/runtime';

/** A node at one durable offset. */
export interface NodeAt {
  readonly node: Node;
  readonly isStopped: boolean;
  readonly view: View;
  readonly states: States;
}

export type ChainAt = NodeAt & StoredChain;

/** What to show in place of a part that needs an archive file which cannot be read. Any other error is thrown. */
export function missingFor(error: unknown, { logger }: Node): Missing {
  if (error instanceof SegmentError) return { missing: explainSegment(error, logger).detail };
  // A read of its own has had the file explained already.
  if (error instanceof PawlError) return { missing: error.detail };
  throw error;
}

export function orMissing<T>(part: Promise<T>, node: Node): Promise<T | Missing> {
  return part.catch((error: unknown) => missingFor(error, node));
}
