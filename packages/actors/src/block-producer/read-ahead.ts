import type { SequencedRun, SequencedTxs } from '../sequencer/sequenced-run';
import type { PackedRun } from './app-port';

const AHEAD = { bytes: 2 * 1024 * 1024, txs: 6000 };

export interface TxsReadAhead extends SequencedTxs {
  /** The transactions from `start` on that have been read already. */
  readonly held: (start: number) => PackedRun[];
}

/** For one consumer that moves forward through a backlog: its next runs are read while it works on the last. */
export function readingAhead(txs: SequencedTxs): TxsReadAhead {
  let held: SequencedRun[] = [];
  let reading: Promise<void> | null = null;

  async function readFrom(start: number): Promise<void> {
    let bytes = held.reduce((sum, run) => sum + run.frames.bytes.length, 0);
    if (bytes >= AHEAD.bytes) return;
    for await (const run of txs.runs(held.at(-1)?.end ?? start, Math.min(txs.size(), start + AHEAD.txs))) {
      held.push(run);
      if ((bytes += run.frames.bytes.length) >= AHEAD.bytes) return;
    }
  }

  return {
    size: txs.size,
    held: (start) =>
      held
        .filter((run) => run.end > start)
        .map((run) => run.slice(start, run.end))
        .map(({ frames, ids }) => ({ frames: frames.bytes, ids })),
    async *runs(start, end) {
      await reading;
      held = held.filter((run) => run.end > start);
      if ((held[0]?.start ?? start) > start) held = [];
      let next = start;
      try {
        for (const run of held.filter((each) => each.start < end)) {
          next = Math.min(run.end, end);
          yield run.slice(start, end);
        }
        yield* txs.runs(next, end);
      } finally {
        // A read that fails is made again, and reported, when its runs are needed.
        reading = readFrom(start).catch(() => undefined);
      }
    },
  };
}
