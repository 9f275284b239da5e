import { toUtf8, type Block, type Consumed, type HistoryPlace, type SequencedLogEntry } from '@pawl/protocol';
import { defineTable, NUMBER_BYTES, pack, readNumber, type Reader, type Write } from '@pawl/runtime';
import { HeaderTables } from '../header-tables';
import { missingRow } from '../missing-row';
import { projectState, stateValues } from './app-state';
import { writesOnOpening, type BlockProducerEvent, type TxsExecuted } from './events';
import { outlineOf, parseResults, parseWrites, writesOf } from './results';

const blocks = defineTable('b', 'Number → the sealed block as JSON');
const blocksByEnd = defineTable('B', "A sealed block's end → its number");
const openings = defineTable('o', 'Number → the offset of its `BlockOpened` or `BlockCopied`');
const resultsByEnd = defineTable(
  'x',
  'The end of a run with results → the offset of its `TxsExecuted`. Receipts and diffs are read from there',
);
const logs = defineTable(
  'l',
  "Block and log index → `{topic, data}` as JSON. The pending block's logs are here too",
);
const consumed = defineTable('c', 'Block and transaction index → the messages that it consumed, as JSON');
export const TABLES = [blocks, blocksByEnd, openings, resultsByEnd, logs, consumed, stateValues];

export const signedBlocks = new HeaderTables<Block>('block', blocks, blocksByEnd);

export function projectBlockEvent(chain: string, offset: number, event: BlockProducerEvent): Write[] {
  switch (event.type) {
    case 'BlockOpened':
    case 'BlockCopied':
      return [
        openings.put(chain, [event.number], pack(offset)),
        ...projectState(chain, parseWrites(writesOnOpening(event))),
      ];
    case 'TxsExecuted':
      return event.results.length === 0 ? [] : projectResults(chain, offset, event);
    case 'BlockSealed':
      return signedBlocks.project(chain, event.block);
  }
}

function projectResults(chain: string, offset: number, event: TxsExecuted): Write[] {
  const results = parseResults(event.results);
  const writes = projectState(chain, writesOf(results));
  writes.push(resultsByEnd.put(chain, [event.end], pack(offset)));
  for (const result of event.logCount + event.consumedCount > 0 ? results : []) {
    const receipt = result.outline ?? outlineOf(result);
    for (const { logIndex, topic, data } of receipt.logs)
      writes.push(logs.put(chain, [event.block, logIndex], jsonBytes({ topic, data })));
    if (receipt.consumed.length > 0)
      writes.push(consumed.put(chain, [event.block, receipt.index], jsonBytes(receipt.consumed)));
  }
  return writes;
}

function jsonBytes(value: unknown): Uint8Array {
  return toUtf8(JSON.stringify(value));
}

/** The offset of the event that opened a block. */
export async function locateOpening(reader: Reader, chain: string, number: number): Promise<number | null> {
  const [value] = await reader.getMany([openings.key(chain, number)]);
  return value ? readNumber(value) : null;
}

/** The offsets of the `TxsExecuted` with the results from `start` up to `end`, and perhaps one after them. */
export async function* locateResults(
  reader: Reader,
  chain: string,
  start: number,
  end: number,
): AsyncGenerator<number, void> {
  if (start >= end) return;
  for await (const { key, value } of reader.scan(resultsByEnd.from(chain, start + 1), {
    limit: end - start,
    readAhead: 64,
  })) {
    yield readNumber(value);
    if (readNumber(key) >= end) return;
  }
}

/** The offsets of the events that hold the writes before transaction `index` of a block, newest first. */
export async function* locateWritesBefore(
  reader: Reader,
  chain: string,
  { block, index }: HistoryPlace,
): AsyncGenerator<number, void> {
  const back = { reverse: true, readAhead: 64 };
  // The run that holds the transaction before `index` may end after it.
  let end = index;
  for await (const { key } of reader.scan(resultsByEnd.from(chain, index), { limit: 1 }))
    end = readNumber(key);
  const range = { start: resultsByEnd.key(chain, 0), end: resultsByEnd.key(chain, end + 1) };
  const runs = reader.scan(range, back)[Symbol.asyncIterator]();
  try {
    let run = await runs.next();
    const opened = { start: openings.key(chain, 0), end: openings.key(chain, block + 1) };
    for await (const { value } of reader.scan(opened, back)) {
      const opening = readNumber(value);
      for (; !run.done && readNumber(run.value.value) > opening; run = await runs.next())
        yield readNumber(run.value.value);
      yield opening;
    }
  } finally {
    await runs.return?.();
  }
}

/** A log of a sealed or pending block, as `ctx.consume` returns it. */
export async function readLog(
  reader: Reader,
  chain: string,
  block: number,
  logIndex: number,
): Promise<Pick<SequencedLogEntry, 'topic' | 'data'> | null> {
  const [value, next] = await reader.getMany([logIndex, logIndex + 1].map((i) => logs.key(chain, block, i)));
  if (!value && next) throw missingRow(chain, `log ${logIndex} of block ${block}`);
  return value ? (JSON.parse(value.toString()) as SequencedLogEntry) : null;
}

/** The logs from `from` up to, and without, block `to`. The caller keeps `to` below the pending block. */
export async function* scanLogs(
  reader: Reader,
  chain: string,
  from: Pick<SequencedLogEntry, 'block' | 'logIndex'>,
  to: number,
): AsyncGenerator<SequencedLogEntry, void> {
  const range = { start: logs.key(chain, from.block, from.logIndex), end: logs.key(chain, to) };
  let next = from;
  for await (const { key, value } of reader.scan(range, { readAhead: 64 })) {
    const [block, logIndex] = [readNumber(key, key.length - 2 * NUMBER_BYTES), readNumber(key)];
    const due = block === next.block ? next.logIndex : 0;
    if (logIndex !== due) throw missingRow(chain, `log ${due} of block ${block}`);
    next = { block, logIndex: logIndex + 1 };
    const { topic, data } = JSON.parse(value.toString()) as SequencedLogEntry;
    yield { block, logIndex, topic, data };
  }
}

/** The messages that the blocks from `from` up to, and without, `to` consumed, in order, each with its consumer. */
export async function* scanConsumed(
  reader: Reader,
  chain: string,
  from: number,
  to: number,
): AsyncGenerator<{ readonly block: number; readonly index: number; readonly source: Consumed }, void> {
  if (from >= to) return;
  const range = { start: consumed.key(chain, from), end: consumed.key(chain, to) };
  for await (const { key, value } of reader.scan(range, { readAhead: 64 })) {
    const [block, index] = [readNumber(key, key.length - 2 * NUMBER_BYTES), readNumber(key)];
    for (const source of JSON.parse(value.toString()) as Consumed[]) yield { block, index, source };
  }
}
