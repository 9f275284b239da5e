/** Enough for a read that began a few full runs ago. */
const KEPT = { runs: 1024, characters: 4 * 1024 * 1024 };
/** What a write is counted as, besides its key and value. */
const WRITE_OVERHEAD = 64;

interface RunWrites {
  readonly start: number;
  readonly writes: Map<string, string>;
  characters: number;
}

/** The writes of the last runs. They bring up to date what storage showed a while ago. */
export class RecentWrites {
  private readonly runs: RunWrites[] = [];
  private current: RunWrites;
  private characters = 0;

  constructor(start: number) {
    this.runs.push((this.current = { start, writes: new Map(), characters: 0 }));
  }

  /** Where the run in hand starts. Storage shows all that came before. */
  get runStart(): number {
    return this.current.start;
  }

  beginRun(start: number): void {
    if (start === this.runStart) return;
    this.characters += this.current.characters;
    this.runs.push((this.current = { start, writes: new Map(), characters: 0 }));
    while (this.runs.length > KEPT.runs || this.characters > KEPT.characters)
      this.characters -= (this.runs.shift() as RunWrites).characters;
  }

  add(key: string, json: string): void {
    this.current.writes.set(key, json);
    this.current.characters += key.length + json.length + WRITE_OVERHEAD;
  }

  /** What the run in hand has written to a key. */
  get(key: string): string | undefined {
    return this.current.writes.get(key);
  }

  /** The writes of each run from the one that starts at `index`, oldest first. Null if that run is not kept. */
  since(index: number): ReadonlyMap<string, string>[] | null {
    const first = this.runs.findLastIndex(({ start }) => start === index);
    return first < 0 ? null : this.runs.slice(first).map(({ writes }) => writes);
  }
}
