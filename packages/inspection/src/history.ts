import type { Sample } from '@pawl/protocol';

export const MAX_SAMPLES = 300;
/** Of one sample's commits, the median is taken over the last so many. */
const MAX_TIMED_COMMITS = 1024;

interface Kept extends Omit<Sample, 'txsPerSecond'> {
  readonly txsPerSecond: ReadonlyMap<string, number>;
}

/** Throughput and commit latency over the last minutes. */
export class History {
  private readonly kept: Kept[] = [];
  private readonly durations = new Float64Array(MAX_TIMED_COMMITS);
  private commits = 0;
  private events = 0;
  private slowestMs = 0;

  /** `sizes` are the chains' numbers of transactions. */
  constructor(private sizes: ReadonlyMap<string, number>) {}

  onCommit(events: number, durationMs: number): void {
    this.durations[this.commits++ % MAX_TIMED_COMMITS] = durationMs;
    this.events += events;
    this.slowestMs = Math.max(this.slowestMs, durationMs);
  }

  tick(time: number, seconds: number, sizes: ReadonlyMap<string, number>): void {
    const timed = this.durations.subarray(0, this.commits).sort();
    const median = timed[timed.length >> 1];
    const grown = ([chain, size]: [string, number]): [string, number] => [
      chain,
      (size - (this.sizes.get(chain) ?? size)) / seconds,
    ];
    this.kept.push({
      time,
      txsPerSecond: new Map(Array.from(sizes, grown)),
      eventsPerSecond: rounded(this.events / seconds),
      commitMs: median === undefined ? null : { median: rounded(median), max: rounded(this.slowestMs) },
    });
    if (this.kept.length > MAX_SAMPLES) this.kept.shift();
    this.sizes = sizes;
    this.commits = this.events = this.slowestMs = 0;
  }

  /** The last `count`, oldest first, with the throughput of these chains. Commits are the whole node's. */
  samples(chains: readonly string[], count: number): Sample[] {
    return this.kept.slice(-count).map((sample) => ({
      ...sample,
      txsPerSecond: rounded(chains.reduce((sum, chain) => sum + (sample.txsPerSecond.get(chain) ?? 0), 0)),
    }));
  }
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
