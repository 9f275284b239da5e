import { definitionOf, type TxsSequenced } from '@pawl/actors';
import type { JournalRecord } from '@pawl/journal';
import { frameBody, parseFrames, toBase64 } from '@pawl/protocol';
import type { EventRow, Excerpt, Json, Moment } from '@pawl/protocol';
import type { Fact, JournalEvent } from '@pawl/runtime';

/** How much of one event is shown at first. It may hold megabytes. */
export const SHOWN = { bodies: 20, bodyBytes: 256, bytes: 1024, items: 50, characters: 1000, values: 2000 };
const SUMMARY_CHARACTERS = 200;

export function rowOf({ offset, time, stream, actor, event }: JournalEvent, record: JournalRecord): EventRow {
  const summary = (definitionOf(actor).summarize?.(event) ?? numbersOf(event)).slice(0, SUMMARY_CHARACTERS);
  return { offset, time, chain: stream, actor, type: event.type, bytes: record.payload.length, summary };
}

/** Does for any event: its numbers, and those of the blocks that it names. */
function numbersOf(event: Fact): string {
  return Object.entries(event)
    .flatMap(([name, value]: [string, unknown]) => {
      const number = (Object(value) as { number?: unknown }).number ?? value;
      return typeof number === 'number' && !['v', 'deadline'].includes(name) ? [`${name} ${number}`] : [];
    })
    .join(' · ');
}

type Contents = Pick<Moment, 'fields' | 'excerpts' | 'isCut'>;

/** An event's JSON fields, and each of its byte fields, or else its transactions. Unless `whole`, only the start of each. */
export function contentsOf(event: Fact, whole = false): Contents {
  const entries: [string, unknown][] = Object.entries(event).filter(([name]) => name !== 'type');
  const all = Object.fromEntries(entries.filter(([, value]) => !ArrayBuffer.isView(value))) as Json;
  const budget = { left: SHOWN.values, isCut: false };
  const fields = whole ? all : clip(all, budget);
  if (event.type === 'TxsSequenced') {
    const { start, end } = event as TxsSequenced;
    const count = whole ? end - start : Math.min(end - start, SHOWN.bodies);
    return { fields, excerpts: firstBodies(event as TxsSequenced, count), isCut: count < end - start };
  }
  const excerpts = entries.flatMap(([name, value]) => {
    if (!ArrayBuffer.isView(value) || value.byteLength === 0) return [];
    budget.isCut ||= !whole && value.byteLength > SHOWN.bytes;
    return [excerpt(name, value as Uint8Array, whole ? Infinity : SHOWN.bytes)];
  });
  return { fields, excerpts, isCut: budget.isCut };
}

/** Each links to its transaction's page, which has all of the body. */
function firstBodies({ start, bodies }: TxsSequenced, count: number): Excerpt[] {
  const frames = parseFrames(bodies);
  return Array.from({ length: count }, (_, i) => ({
    ...excerpt(`tx ${start + i}`, frameBody(frames, i), SHOWN.bodyBytes),
    index: start + i,
  }));
}

function excerpt(name: string, bytes: Uint8Array, shown: number): Excerpt {
  return { name, head: toBase64(bytes.subarray(0, shown)), bytes: bytes.length };
}

function clip(value: unknown, budget: { left: number; isCut: boolean }): Json {
  function cut(text: string): string {
    budget.isCut = true;
    return text;
  }
  if (budget.left-- <= 0) return cut('…');
  if (typeof value === 'string' && value.length > SHOWN.characters)
    return cut(`${value.slice(0, SHOWN.characters)}…`);
  if (typeof value !== 'object' || value === null) return value as Json;
  const entries: [string, unknown][] = Object.entries(value);
  const kept = entries.slice(0, SHOWN.items).map(([key, item]): [string, Json] => [key, clip(item, budget)]);
  if (entries.length > kept.length) kept.push(['…', cut(`and ${entries.length - kept.length} more`)]);
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}
