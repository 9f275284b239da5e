import type { EventLog } from '@pawl/runtime';
import type { TxsExecuted } from './events';
import { parseResults, splitResults, type StoredResult } from './results';

/** For all chains together. */
const KEPT = { runs: 64, bytes: 2 * 1024 * 1024 };

interface Run {
  readonly chain: string;
  readonly event: TxsExecuted;
  lines?: readonly Uint8Array[];
}

/** The newest durable results. All the callers that wait for one run would otherwise each read it back whole. */
export class RecentResults {
  private runs: Run[] = [];

  constructor(log: EventLog) {
    log.subscribe(({ stream, event }) => {
      if (event.type === 'TxsExecuted') this.add(stream, event as TxsExecuted);
      // So that what is archived answers alike, whether or not it is recent.
      if (event.type === 'SegmentArchived') this.runs = this.runs.filter(({ chain }) => chain !== stream);
    });
  }

  /** Undefined if the result must be read from the journal. */
  find(chain: string, index: number): StoredResult | undefined {
    const run = this.runs.findLast(
      (each) => each.chain === chain && each.event.start <= index && index < each.event.end,
    );
    const line = run && (run.lines ??= splitResults(run.event.results))[index - run.event.start];
    return line && parseResults(line)[0];
  }

  private add(chain: string, event: TxsExecuted): void {
    if (event.results.length === 0) return;
    const { runs } = this;
    runs.push({ chain, event });
    // A replica's event is a view of all that arrived with it, and keeps that alive.
    const bytes = (): number => runs.reduce((sum, run) => sum + run.event.results.buffer.byteLength, 0);
    while (runs.length > KEPT.runs || bytes() > KEPT.bytes) runs.shift();
  }
}
