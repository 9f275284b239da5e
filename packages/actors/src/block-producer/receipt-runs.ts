import { readEvent, type StoredChain } from './contents';
import { locateResults } from './projection';
import { fullReceiptJson, outlineOf, parseResults, splitResults } from './results';

/** The transactions from `start` up to, and without, `end`. If no app executed them, they have no results. */
export interface ReceiptRun {
  readonly start: number;
  readonly end: number;
  /** A line for each, in the format of `results.ts`. */
  readonly results: readonly Uint8Array[];
}

const MAX_RUNS = 256;

/** Consecutive runs from `from`, which is below `executed`, until their results take `maxBytes`. */
export async function readReceiptRuns(
  stored: StoredChain,
  from: number,
  executed: number,
  maxBytes: number,
): Promise<ReceiptRun[]> {
  const runs: ReceiptRun[] = [];
  let [start, bytes] = [from, 0];
  for await (const offset of locateResults(stored.view, stored.chain, from, executed)) {
    // A later run that is in cold storage must not fail the read of those before it.
    const event = await readEvent(stored, offset).catch((error: unknown) => {
      if (runs.length === 0) throw error;
    });
    if (event?.type !== 'TxsExecuted') break;
    if (event.start > start) return runs.length > 0 ? runs : [{ start, end: event.start, results: [] }];
    runs.push({ start, end: event.end, results: splitResults(event.results).slice(start - event.start) });
    start = event.end;
    if ((bytes += event.results.length) >= maxBytes || runs.length === MAX_RUNS) break;
  }
  return runs.length > 0 ? runs : [{ start, end: executed, results: [] }];
}

/** A run's receipts as JSON. With a topic, only those that have such a log. */
export function receiptsIn(
  { start, results }: ReceiptRun,
  topic?: string,
): { index: number; json: string }[] {
  const hint = topic === undefined ? '' : `"topic":${JSON.stringify(topic)}}`;
  return results.flatMap((line, at) => {
    // Most receipts without the topic can be told by their text, with no parsing.
    if (!Buffer.from(line.buffer, line.byteOffset, line.length).includes(hint)) return [];
    return parseResults(line)
      .filter((result) => topic === undefined || outlineOf(result).logs.some((log) => log.topic === topic))
      .map((result) => ({ index: start + at, json: fullReceiptJson(result) }));
  });
}
