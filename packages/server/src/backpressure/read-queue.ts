/** Runs `width` reads at a time, and lets chains take turns. Each caller holds part of a budget, so it is bounded. */
export class ReadQueue {
  private running = 0;
  private readonly waiting = new Map<string, (() => void)[]>();

  constructor(private readonly width: number) {}

  async run<T>(chain: string, read: () => Promise<T>): Promise<T> {
    if (this.running < this.width) this.running++;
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
    return new Promise((resolve) => line.push(resolve));
  }

  private passTurn(): void {
    const [first] = this.waiting;
    if (!first) return void this.running--;
    const [chain, line] = first;
    line.shift()?.();
    this.waiting.delete(chain);
    if (line.length > 0) this.waiting.set(chain, line);
  }
}
