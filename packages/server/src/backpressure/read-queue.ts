import { nextTick } from 'node:process';

/** Reads from a cache never yield to the event loop, and a longer row of them would keep commits waiting. */
const MS_PER_PASS = 5;

let passBegan: number | null = null;

/** When the first read of this pass of the event loop began, in any queue. */
function notePass(): number {
  if (passBegan !== null) return passBegan;
  setImmediate(() => (passBegan = null));
  return (passBegan = performance.now());
}

/**
 * Runs `width` reads at a time, and lets chains take turns. As many again are kept for chains that have no read
 * running, so that a quiet chain does not wait for a busy chain's long reads. Each caller holds part of a budget, so
 * the queue is bounded.
 */
export class ReadQueue {
  /** The chain of each read that runs. */
  private readonly running: string[] = [];
  private readonly waiting = new Map<string, (() => void)[]>();

  constructor(private readonly width: number) {}

  async run<T>(chain: string, read: () => Promise<T>): Promise<T> {
    if (this.mayStart(chain)) this.running.push(chain);
    else await this.turnOf(chain);
    const began = notePass();
    try {
      return await read();
    } finally {
      // Either way, this read's answer is sent or counted as unsent before the next read looks for room.
      const later = performance.now() - began < MS_PER_PASS ? nextTick : setImmediate;
      later(() => this.passTurn(chain));
    }
  }

  private mayStart(chain: string): boolean {
    return this.running.length < (this.running.includes(chain) ? 1 : 2) * this.width;
  }

  private turnOf(chain: string): Promise<void> {
    const line = this.waiting.get(chain) ?? [];
    this.waiting.set(chain, line);
    return new Promise((resolve) => line.push(resolve));
  }

  private passTurn(finished: string): void {
    this.running.splice(this.running.indexOf(finished), 1);
    for (const [chain, line] of this.waiting) {
      if (!this.mayStart(chain)) continue;
      this.running.push(chain);
      line.shift()?.();
      this.waiting.delete(chain);
      if (line.length > 0) this.waiting.set(chain, line);
      return;
    }
  }
}
