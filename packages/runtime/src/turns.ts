import type { Clock } from './clock';

/** The size of some work. It is counted and not timed, so that a simulation repeats exactly. */
export interface Work {
  readonly items?: number;
  readonly bytes?: number;
}

/** The items from `start` up to, and without, `end`. */
export interface Slice {
  readonly start: number;
  readonly end: number;
}

/** What is done in one turn: about a millisecond of hashing or encoding. */
const SLICE = { items: 1024, bytes: 256 * 1024 };
const EVERYTHING = { items: Infinity, bytes: Infinity };

/**
 * Shares the main thread. Each pass of the event loop gives one line a turn, so I/O is answered between any two
 * slices, however much work is waiting.
 */
export class Turns {
  /** For each line that waits, the function that gives it a turn. The next is first. */
  private readonly rotation = new Set<() => void>();

  /** While the thread is not shared, nothing is cut and nothing waits, which is faster. */
  constructor(
    private readonly clock: Clock,
    public isShared: boolean,
  ) {}

  /** Each actor has a line of its own, so that no number of requests can crowd it out. */
  line(): Line {
    return new Line(
      () => (this.isShared ? SLICE : EVERYTHING),
      (giveTurn) => {
        if (this.rotation.size === 0) this.schedule();
        this.rotation.add(giveTurn);
      },
    );
  }

  private schedule(): void {
    (this.clock.defer ?? queueMicrotask)(() => {
      const [giveTurn] = this.rotation;
      if (!giveTurn) return;
      this.rotation.delete(giveTurn);
      if (this.rotation.size > 0) this.schedule();
      giveTurn();
    });
  }
}

/** Where work waits for its turn. A caller waits in one place at a time, so whatever limits the callers limits this. */
export class Line {
  /** What is left of the last turn, in slices. It keeps, so a quiet line seldom waits. */
  private left = 1;
  private readonly waiting: { readonly cost: number; readonly go: () => void }[] = [];

  constructor(
    private readonly slice: () => Required<Work>,
    private readonly askForTurn: (giveTurn: () => void) => void,
  ) {}

  fitsOneTurn(work: Work): boolean {
    return this.inSlices(work) <= 1;
  }

  /** Resolves when this work may be done: at once if it fits what is left of the line's turn. */
  take(work: Work): Promise<void> {
    const cost = this.inSlices(work);
    if (cost <= this.left) {
      this.left -= cost;
      return Promise.resolve();
    }
    this.askForTurn(this.giveTurn);
    return new Promise((go) => this.waiting.push({ cost, go }));
  }

  /** Cuts `count` items into slices, and gives each in its turn. */
  async *slices(count: number, bytesOf: (item: number) => number = () => 0): AsyncGenerator<Slice, void> {
    const slice = this.slice();
    for (let start = 0, end = 0; start < count; start = end) {
      let bytes = 0;
      while (end < count && end - start < slice.items && bytes < slice.bytes) bytes += bytesOf(end++);
      await this.take({ items: end - start, bytes });
      yield { start, end };
    }
  }

  private inSlices({ items = 0, bytes = 0 }: Work): number {
    const slice = this.slice();
    return Math.max(items / slice.items, bytes / slice.bytes);
  }

  /** Work that is larger than a slice cannot be cut, and gets a turn to itself. */
  private readonly giveTurn = (): void => {
    this.left = 1;
    let admitted = 0;
    for (const { cost, go } of this.waiting) {
      if (admitted > 0 && cost > this.left) break;
      this.left = Math.max(0, this.left - cost);
      admitted++;
      go();
    }
    this.waiting.splice(0, admitted);
    if (this.waiting.length > 0) this.askForTurn(this.giveTurn);
  };
}
