import type { Outcome } from './simulate';

/** What a batch of seeds came to. */
export class Report {
  readonly failures: Pick<Outcome, 'seed' | 'violation'>[] = [];
  private seeds = 0;
  private readonly totals = { starts: 0, events: 0, txs: 0, answers: 0 };
  private readonly hits: Map<string, { seeds: number; times: number }>;

  constructor(
    private readonly faults: readonly string[],
    private readonly paths: readonly string[],
  ) {
    this.hits = new Map([...faults, ...paths].map((name) => [name, { seeds: 0, times: 0 }]));
  }

  add({ seed, violation, hits, totals }: Outcome): void {
    this.seeds++;
    if (violation) this.failures.push({ seed, violation });
    for (const total of ['starts', 'events', 'txs', 'answers'] as const) this.totals[total] += totals[total];
    for (const [name, count] of this.hits) {
      count.seeds += Number(hits.has(name as never));
      count.times += hits.get(name as never) ?? 0;
    }
  }

  toString(): string {
    const { seeds, totals, failures } = this;
    const never = [...this.hits].filter(([, { times }]) => times === 0).map(([name]) => name);
    return [
      ...this.table('Fault', this.faults),
      ...this.table('Path', this.paths),
      `Never hit: ${never.join(', ') || 'nothing'}`,
      `${totals.starts} starts, ${totals.events} events, ${totals.txs} transactions, ${totals.answers} answers held against the model`,
      `${seeds - failures.length} of ${seeds} seeds passed`,
    ].join('\n');
  }

  private table(title: string, names: readonly string[]): string[] {
    const row = (name: string, seeds: unknown, times: unknown): string =>
      name.padEnd(36) + String(seeds).padStart(8) + String(times).padStart(10);
    const rows = names.map((name) => row(name, this.hits.get(name)?.seeds, this.hits.get(name)?.times));
    return [row(title, 'seeds', 'times'), ...rows, ''];
  }
}
