import { CONCURRENT_READS } from './limits';

/** Runs large reads a few at a time, and lets chains take turns. Its callers bound its length. */
export class ReadQueue {
  length = 0;
  private running = 0;
  private readonly waiting = new Map<string, (() => void)[]>();

  async run<T>(chain: string, read: () => Promise<T>): Promise<T> {
    if (this.running < CONCURRENT_READS) this.running++;
    else await this.turnOf(chain);
    try {
      return await read();
    } finally {
      // Reads from a cache never yield to the event loop, and a row of them would keep commits waiting.
      setImmediate(() => this.passTurn());
    }
  }

  private turnOf(chain: string): Promise<void> {
    const line = this.waiting.get(chain) ?? [];
    this.waiting.set(chain, line);
    this.length++;
    return new Promise((resolve) => line.push(resolve));
  }

  private passTurn(): void {
    const [first] = this.waiting;
    if (!first) return void this.running--;
    const [chain, line] = first;
    line.shift()?.();
    this.length--;
    this.waiting.delete(chain);
    if (line.length > 0) this.waiting.set(chain, line);
  }
}
