/** A fault outside this node, in etcd or a peer. It is waited out, where any other error stops the node. */
export class TransientError extends Error {
  override readonly name: string = 'TransientError';
}

/** Ends a leader's journal. All that it wrote is in etcd too, so the node only has to open it again. */
export class DeposedError extends Error {
  override readonly name = 'DeposedError';

  constructor(readonly reason: string) {
    super(`this node no longer leads: ${reason}`);
  }
}
