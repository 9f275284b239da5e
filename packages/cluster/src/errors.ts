/** A fault outside this node, in the store or a peer. It is waited out, where any other error stops the node. */
export class TransientError extends Error {
  override readonly name: string = 'TransientError';
}

/** A call to the store failed or timed out. It may have taken effect, and may yet. */
export class StoreError extends TransientError {}

/** The store answered, and does not accept who we say we are. */
export class DeniedError extends StoreError {}

/** The store accepts who we are, and keeps compaction for another role. */
export class CompactionDeniedError extends StoreError {}

/** The store is full. It serves reads, and stores nothing more until an operator has made room. */
export class NoSpaceError extends StoreError {}

/** The peer has moved the archive files that hold what was asked for. */
export class PrunedError extends TransientError {}

/** Ends a leader's journal. All that it wrote is in etcd too, so the node only has to open it again. */
export class DeposedError extends Error {
  override readonly name = 'DeposedError';

  constructor(readonly reason: string) {
    super(`this node no longer leads: ${reason}`);
  }
}
