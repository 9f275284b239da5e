/**
 * Results as the journal holds them: UTF-8, a line for each transaction, with tabs between its fields.
 *
 *     receipt <tab> reason <tab> key <tab> value <tab> key <tab> value ...
 *
 * Every field is canonical JSON, which has no raw tab or line feed. The receipt lacks its `reason`, so it is
 * the very text that `receiptsRoot` hashes. A value of null deletes. A setup hook's writes are the pairs alone.
 */
import type { Receipt } from '@pawl/protocol';

/** A key and its new value as canonical JSON. */
export type StateWrite = readonly [key: string, json: string];

export const DELETED = 'null';

export interface ResultFields {
  readonly index: number;
  readonly id: string;
  readonly code: Receipt['code'];
  readonly reason: string | null;
  readonly gasUsed: number;
  readonly outputJson: string;
  readonly logsJson: readonly string[];
  readonly consumedJson: readonly string[];
  readonly writes: Iterable<StateWrite>;
}

export interface StoredResult {
  readonly receiptJson: string;
  readonly reasonJson: string;
  readonly writes: readonly StateWrite[];
  /** Set for a run that has just executed, whose event and projection both need it. */
  outline?: Outline;
}

type Outline = Pick<Receipt, 'index' | 'gasUsed' | 'logs' | 'consumed'>;

const TAB = 0x09;
const LINE_FEED = 0x0a;
const decoder = new TextDecoder();

export function formatWrites(writes: Iterable<StateWrite>): string {
  let text = '';
  for (const [key, json] of writes) text += `\t${JSON.stringify(key)}\t${json}`;
  return text;
}

export function formatResult(result: ResultFields): string {
  const { code } = result;
  return (
    `{"code":${code === null ? 'null' : `"${code}"`},"consumed":[${result.consumedJson.join()}],` +
    `"gasUsed":${result.gasUsed},"id":"${result.id}","index":${result.index},"logs":[${result.logsJson.join()}],` +
    `"outcome":"${code === null ? 'succeeded' : 'reverted'}","output":${result.outputJson}}` +
    `\t${JSON.stringify(result.reason)}${formatWrites(result.writes)}\n`
  );
}

export function parseWrites(bytes: Uint8Array): StateWrite[] {
  return pairUp(decoder.decode(bytes).split('\t'), 1);
}

/** Views of a setup hook's writes, with up to `count` in each. */
export function* splitWrites(bytes: Uint8Array, count: number): Generator<Uint8Array, void> {
  for (let start = 0, end = 0; end >= 0; start = end) {
    for (let tabs = 0; tabs < 2 * count && end >= 0; tabs++) end = bytes.indexOf(TAB, end + 1);
    yield bytes.subarray(start, end < 0 ? undefined : end);
  }
}

/** A view of each result's bytes. */
export function splitResults(bytes: Uint8Array): Uint8Array[] {
  const lines: Uint8Array[] = [];
  for (let start = 0, end; (end = bytes.indexOf(LINE_FEED, start) + 1) > 0; start = end)
    lines.push(bytes.subarray(start, end));
  return lines;
}

export function countResults(bytes: Uint8Array): number {
  let count = 0;
  for (let at = 0; (at = bytes.indexOf(LINE_FEED, at) + 1) > 0;) count++;
  return count;
}

/** A run's results are needed twice in one step, for its event and for its projection, and parsed once. */
const parsedAhead = new WeakMap<Uint8Array, StoredResult[]>();

export function parseAndKeep(bytes: Uint8Array): StoredResult[] {
  const results = parseResults(bytes);
  parsedAhead.set(bytes, results);
  return results;
}

export function parseResults(bytes: Uint8Array): StoredResult[] {
  const kept = parsedAhead.get(bytes);
  if (kept && parsedAhead.delete(bytes)) return kept;
  const lines = decoder.decode(bytes).split('\n');
  if (lines.pop() !== '') throw new Error('The last result is cut short');
  return lines.map((line) => {
    const fields = line.split('\t');
    const [receiptJson, reasonJson] = fields;
    if (!receiptJson || !reasonJson) throw new Error('A result lacks its receipt or its reason');
    return { receiptJson, reasonJson, writes: pairUp(fields, 2) };
  });
}

/** The results that write this key, last first, each with the JSON that it gives the key. It parses no others. */
export function* resultsThatWrite(
  results: Uint8Array,
  key: string,
): Generator<{ readonly index: number; readonly json: string }, void> {
  const bytes = Buffer.from(results.buffer, results.byteOffset, results.length);
  const field = Buffer.from(`\t${JSON.stringify(key)}\t`);
  for (let start = bytes.length, at; start > 0 && (at = bytes.lastIndexOf(field, start - 1)) >= 0;) {
    start = bytes.lastIndexOf(LINE_FEED, at) + 1;
    const [result] = parseResults(bytes.subarray(start, bytes.indexOf(LINE_FEED, at) + 1)) as [StoredResult];
    // A value or a reason may be the same text as the key.
    const json = result.writes.findLast(([written]) => written === key)?.[1];
    if (json !== undefined) yield { index: outlineOf(result).index, json };
  }
}

/** The JSON that a setup hook's writes give this key, if they have it. */
export function valueInWrites(writes: Uint8Array, key: string): string | undefined {
  const bytes = Buffer.from(writes.buffer, writes.byteOffset, writes.length);
  if (!bytes.includes(`\t${JSON.stringify(key)}\t`)) return undefined;
  return parseWrites(writes).findLast(([written]) => written === key)?.[1];
}

export function writesOf(results: readonly StoredResult[]): StateWrite[] {
  const writes: StateWrite[] = [];
  for (const result of results) for (const write of result.writes) writes.push(write);
  return writes;
}

export function receiptOf(result: StoredResult): Receipt {
  const { index, id, outcome, code, output, gasUsed, logs, consumed } = JSON.parse(
    result.receiptJson,
  ) as Receipt;
  const reason = JSON.parse(result.reasonJson) as string | null;
  return { index, id, outcome, code, reason, output, gasUsed, logs, consumed };
}

/** How a receipt without logs or consumed messages begins. */
const PLAIN_RECEIPT = /^\{"code":[^,]+,"consumed":\[\],"gasUsed":(\d+),"id":"\w+","index":(\d+),"logs":\[\],/;
const NONE = [] as const;

/** What a block's bookkeeping needs of a receipt, without parsing its output. */
export function outlineOf(result: StoredResult): Outline {
  const plain = PLAIN_RECEIPT.exec(result.receiptJson);
  return plain
    ? { gasUsed: Number(plain[1]), index: Number(plain[2]), logs: NONE, consumed: NONE }
    : (JSON.parse(result.receiptJson) as Receipt);
}

/** The JSON of `receiptOf`, without parsing it. */
export function fullReceiptJson({ receiptJson, reasonJson }: StoredResult): string {
  return `${receiptJson.slice(0, -1)},"reason":${reasonJson}}`;
}

function pairUp(fields: readonly string[], first: number): StateWrite[] {
  const writes: StateWrite[] = [];
  for (let at = first; at < fields.length; at += 2) {
    const keyJson = fields[at];
    const json = fields[at + 1];
    if (!keyJson || !json) throw new Error('A write lacks its key or its value');
    writes.push([JSON.parse(keyJson) as string, json]);
  }
  return writes;
}
