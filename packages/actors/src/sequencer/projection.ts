import { HASH_BYTES } from '@pawl/protocol';
import { defineTable, NUMBER_BYTES, pack, readNumber } from '@pawl/runtime';
import type { Reader, Write } from '@pawl/runtime';
import { missingRow } from '../missing-row';
import type { TxsSequenced } from './events';

const runsByEnd = defineTable('r', "A run's end → its start, and the offset and size of its event");
const idsByEnd = defineTable(
  'd',
  "A run's end → its ids. They stay when the bodies are archived, for proofs, tiles and the id index",
);
export const TABLES = [runsByEnd, idsByEnd];

export interface RunLocation {
  readonly start: number;
  readonly end: number;
  readonly offset: number;
  readonly bytes: number;
}

export function projectRun(
  chain: string,
  offset: number,
  { start, end, ids, bodies }: TxsSequenced,
): Write[] {
  return [runsByEnd.put(chain, [end], pack(start, offset, bodies.length)), idsByEnd.put(chain, [end], ids)];
}

/** The runs that hold the transactions from `start` up to `end`, which must all be sequenced. */
export async function* locateRuns(
  reader: Reader,
  chain: string,
  start: number,
  end: number,
): AsyncGenerator<RunLocation, void> {
  if (start >= end) return;
  let next = start;
  const scan = reader.scan(runsByEnd.from(chain, start + 1), { limit: end - start, readAhead: 64 });
  for await (const { key, value } of scan) {
    const [first, offset, bytes] = [readNumber(value, 0), readNumber(value, NUMBER_BYTES), readNumber(value)];
    if (first > next) break;
    next = readNumber(key);
    yield { start: first, end: next, offset, bytes };
    if (next >= end) return;
  }
  throw missingRow(chain, `transaction ${next}`);
}

/** The ids from `start` up to `end`, packed. */
export async function readIds(
  reader: Reader,
  chain: string,
  start: number,
  end: number,
): Promise<Uint8Array> {
  const runs: RunLocation[] = [];
  for await (const run of locateRuns(reader, chain, start, end)) runs.push(run);
  const values = await reader.getMany(runs.map((run) => idsByEnd.key(chain, run.end)));
  const pieces = runs.map((run, i) => {
    const ids = values[i];
    if (!ids) throw missingRow(chain, `transaction ${run.start}`);
    return ids.subarray(Math.max(0, start - run.start) * HASH_BYTES, (end - run.start) * HASH_BYTES);
  });
  return Buffer.concat(pieces);
}
