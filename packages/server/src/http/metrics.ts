import { WITNESS_STREAM } from '@pawl/node';
import { ERROR_STATUS, PawlError, type ErrorCode, type Placement } from '@pawl/protocol';
import { collectDefaultMetrics, Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { Capacity } from '../backpressure/capacity';
import { sampleNode } from './metrics-sample';
import type { Served } from './serve';

/** One for the process, however many nodes it runs: its observers cannot be stopped. */
let processRegistry: Registry | undefined;

const FORWARD_OUTCOMES = ['answered', 'failed', 'abandoned'] as const;
export type ForwardOutcome = (typeof FORWARD_OUTCOMES)[number];

/** Counts what happens. What merely is, `sampleNode` reads at each scrape. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly refusals = this.counter('pawl_http_refusals_total', 'Requests answered with an error.', [
    'code',
  ]);
  private readonly refusedTxs = this.counter('pawl_refused_txs_total', 'Transactions refused.', [
    'chain',
    'code',
  ]);
  private readonly duplicates = this.counter('pawl_duplicate_txs_total', 'Transactions sent again.', [
    'chain',
  ]);
  private readonly queries = this.counter('pawl_queries_total', "Calls of an app's queries.", [
    'chain',
    'outcome',
  ]);
  private readonly forwarded = this.counter(
    'pawl_forwarded_writes_total',
    'Writes passed on to the leader.',
    ['outcome'],
  );
  private readonly querySeconds = new Histogram({
    name: 'pawl_query_duration_seconds',
    help: 'Time to answer a query, with its wait for a process.',
    labelNames: ['chain'],
    buckets: exponentialBuckets(0.0005, 4, 8),
    registers: [this.registry],
  });

  constructor(
    private readonly opened: Pick<Served, 'node' | 'commits' | 'reloader'>,
    private readonly capacity: Capacity,
  ) {
    if (!processRegistry) collectDefaultMetrics({ register: (processRegistry = new Registry()) });
    // A series that starts at its first error would hide that error from `rate`.
    for (const code of Object.keys(ERROR_STATUS)) this.refusals.inc({ code }, 0);
    if (opened.node.cluster) for (const outcome of FORWARD_OUTCOMES) this.forwarded.inc({ outcome }, 0);
    new Gauge({
      name: 'pawl_config_last_reload_successful',
      help: '0 from a reload that failed until one succeeds.',
      registers: [this.registry],
      collect() {
        this.set(opened.reloader?.hasFailed ? 0 : 1);
      },
    });

    const histogram = (name: string, help: string, buckets: number[]): Histogram =>
      new Histogram({ name, help, buckets, registers: [this.registry] });
    const seconds = histogram(
      'pawl_commit_duration_seconds',
      'Time to write and sync a commit.',
      exponentialBuckets(0.00025, 2, 16),
    );
    const size = histogram('pawl_commit_bytes', 'Bytes in a commit.', exponentialBuckets(256, 4, 10));
    const count = histogram('pawl_commit_events', 'Events in a commit.', exponentialBuckets(1, 2, 10));
    opened.commits.on('commit', ({ durationMs, bytes, events }) => {
      seconds.observe(durationMs / 1000);
      size.observe(bytes);
      count.observe(events);
    });
  }

  countRefusal(code: ErrorCode): void {
    this.refusals.inc({ code });
  }

  countForwarded(outcome: ForwardOutcome): void {
    this.forwarded.inc({ outcome });
  }

  countPlacement(chain: string, { duplicates, errors }: Placement): void {
    const refused = new Map<string, number>();
    for (const { code } of errors.values()) refused.set(code, (refused.get(code) ?? 0) + 1);
    for (const [code, count] of refused) this.refusedTxs.inc({ chain, code }, count);
    const repeated = duplicates.reduce((sum, flag) => sum + flag, 0);
    if (repeated > 0) this.duplicates.inc({ chain }, repeated);
  }

  async timeQuery<T>(chain: string, query: () => Promise<T>): Promise<T> {
    const stopTiming = this.querySeconds.startTimer({ chain });
    let outcome = 'answered';
    try {
      return await query();
    } catch (error) {
      outcome = error instanceof PawlError ? error.code : 'internal';
      throw error;
    } finally {
      stopTiming();
      this.queries.inc({ chain, outcome });
    }
  }

  /** Leaves out every series of a chain that is not `visible`. */
  async render(visible: (chain: string) => boolean): Promise<string> {
    const registries = [sampleNode(this.opened.node, this.capacity), this.registry, processRegistry];
    const text = (await Promise.all(registries.map(async (each) => each?.metrics()))).join('\n');
    const shown = new Set([...this.opened.node.chainNames.filter(visible), WITNESS_STREAM]);
    return text.replace(/^.*[{,]chain="([^"]+)".*\n/gm, (line, chain: string) =>
      shown.has(chain) ? line : '',
    );
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }
}
