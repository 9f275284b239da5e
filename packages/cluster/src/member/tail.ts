import type { Position, SharedState } from '../log/shared-state';

/** How many places to cut at a full tail has. It bounds their list, since commits stop at twice the cap. */
const CUTS_PER_CAP = 64;
/** A shorter tail is not worth a trim and a compaction. */
const MIN_TRIM_BYTES = 8 * 1024 * 1024;

/** The tail is small enough that trimming can wait. */
export function isShort({ floor, head }: Pick<SharedState, 'floor' | 'head'>, capBytes: number): boolean {
  return head.bytes - floor.bytes < capBytes / 4;
}

/** A leader's account of the tail in etcd: how long it is, and how much of it may go. */
export class Tail {
  /** Ends of commits above the floor, oldest first. A new leader knows only the head that it found. */
  private cuts: Position[];

  constructor(
    public floor: Position,
    public head: Position,
    private readonly capBytes: number,
  ) {
    this.cuts = [head];
  }

  get bytes(): number {
    return this.head.bytes - this.floor.bytes;
  }

  /** New transactions are refused. */
  get isFull(): boolean {
    return this.bytes >= this.capBytes;
  }

  /** Even what was admitted, and what follows from it, has to wait. */
  get isOverfull(): boolean {
    return this.bytes >= 2 * this.capBytes;
  }

  grow(head: Position): void {
    this.head = head;
    const lastCut = this.cuts.at(-1) ?? this.floor;
    if (head.bytes - lastCut.bytes >= this.capBytes / CUTS_PER_CAP) this.cuts.push(head);
  }

  shrink(floor: Position): void {
    this.floor = floor;
    this.cuts = this.cuts.filter(({ offset }) => offset > floor.offset);
  }

  /**
   * The next floor, given the durable offset of each node that can serve history. Two must hold what goes. A
   * slower one is waited for only while the tail is short: after that it must ask a peer.
   */
  nextFloor(offsets: readonly number[]): Position | null {
    const [, second] = offsets.toSorted((a, b) => b - a);
    if (second === undefined || this.bytes < Math.min(MIN_TRIM_BYTES, this.capBytes / 8)) return null;
    const held = isShort(this, this.capBytes) ? Math.min(...offsets) : second;
    const cut = [...this.cuts, this.head].findLast(({ offset }) => offset <= held);
    return cut && cut.offset > this.floor.offset ? cut : null;
  }
}
