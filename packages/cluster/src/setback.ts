/** A fault outside this node, in etcd or a peer. It is waited out, where any other error stops the node. */
export class Setback extends Error {
  override readonly name: string = 'Setback';
}

/** Ends a leader's journal. All that it wrote is in etcd too, so the node only has to open it again. */
export class Deposed extends Error {
  override readonly name = 'Deposed';

  constructor(readonly reason: string) {
    super(`this node no longer leads: ${reason}`);
  }
}
