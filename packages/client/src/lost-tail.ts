import { VerificationError } from '@pawl/protocol';

/**
 * What no quorum had cosigned may be lost with its operator, and replaced by the mirror that takes over. So a follower
 * that yields only what is witnessed reads on afresh after a contradiction, and throws if it gets no further that way.
 */
export async function* pastLostTail<Item>(
  from: number,
  read: (from: number) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  let failedAt: number | undefined;
  for (let next = from; ;) {
    try {
      for await (const item of read(next)) {
        next++;
        yield item;
      }
      return;
    } catch (error) {
      if (!(error instanceof VerificationError) || failedAt === next) throw error;
      failedAt = next;
    }
  }
}
