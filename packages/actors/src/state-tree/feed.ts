// Finds the writes in the text of `block-producer/results.ts` without decoding it, which is several times as fast.
import { toUtf8 } from '@pawl/protocol';
import type { Batch } from '@pawl/state-tree';

const [TAB, LINE_FEED, BACKSLASH] = [0x09, 0x0a, 0x5c];

export function feedResults(batch: Batch, results: Uint8Array): void {
  const text = Buffer.from(results.buffer, results.byteOffset, results.length);
  for (let start = 0, end; start < text.length; start = end + 1) {
    end = text.indexOf(LINE_FEED, start);
    const reason = text.indexOf(TAB, start) + 1;
    if (end < 0 || reason === 0 || reason > end) throw new Error('A result is cut short');
    feedPairs(batch, results, fieldEnd(results, reason, end), end);
  }
}

/** Takes what a setup hook wrote, or any other pairs. */
export function feedWrites(batch: Batch, writes: Uint8Array): void {
  feedPairs(batch, writes, 0, writes.length);
}

/** Each pair is a tab, a key as JSON, a tab and a value. */
function feedPairs(batch: Batch, text: Uint8Array, start: number, end: number): void {
  for (let tab = start; tab < end;) {
    let [keyEnd, hasEscape] = [tab + 1, false];
    for (; keyEnd < end && text[keyEnd] !== TAB; keyEnd++) hasEscape ||= text[keyEnd] === BACKSLASH;
    const valueEnd = fieldEnd(text, keyEnd + 1, end);
    if (valueEnd <= keyEnd + 1) throw new Error('A write lacks its value');
    if (hasEscape) addDecoded(batch, text.subarray(tab + 1, keyEnd), text.subarray(keyEnd + 1, valueEnd));
    else batch.add(text, tab + 2, keyEnd - 1, keyEnd + 1, valueEnd);
    tab = valueEnd;
  }
}

function fieldEnd(text: Uint8Array, at: number, end: number): number {
  while (at < end && text[at] !== TAB) at++;
  return at;
}

function addDecoded(batch: Batch, keyJson: Uint8Array, value: Uint8Array): void {
  const key = toUtf8(JSON.parse(new TextDecoder().decode(keyJson)) as string);
  batch.add(Buffer.concat([key, value]), 0, key.length, key.length, key.length + value.length);
}
