import { definitionOf, type TxsSequenced } from '@pawl/actors';
import type { JournalRecord } from '@pawl/journal';
import { frameBody, frameCount, parseFrames, toBase64 } from '@pawl/protocol';
import type { EventRow, Excerpt, Json, Moment } from '@pawl/protocol';
import type { Fact, JournalEvent } from '@pawl/runtime';

/** How much of one event is shown. It may hold megabytes. */
export const SHOWN = { bodies: 20, bytes: 1024, items: 50, characters: 1000, values: 2000 };
const SUMMARY_CHARACTERS = 100;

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

/** An event's JSON fields, and the start of each of its byte fields, or else of its first transactions. */
export function contentsOf(event: Fact): Pick<Moment, 'fields' | 'excerpts'> {
  const entries: [string, unknown][] = Object.entries(event).filter(([name]) => name !== 'type');
  const fields = clip(Object.fromEntries(entries.filter(([, value]) => !ArrayBuffer.isView(value))), {
    left: SHOWN.values,
  });
  if (event.type === 'TxsSequenced') return { fields, excerpts: firstBodies(event as TxsSequenced) };
  const excerpts = entries.flatMap(([name, value]) =>
    ArrayBuffer.isView(value) && value.byteLength > 0 ? [excerpt(name, value as Uint8Array)] : [],
  );
  return { fields, excerpts };
}

function firstBodies({ start, bodies }: TxsSequenced): Excerpt[] {
  const frames = parseFrames(bodies);
  return Array.from({ length: Math.min(frameCount(frames), SHOWN.bodies) }, (_, i) => ({
    ...excerpt(`tx ${start + i}`, frameBody(frames, i)),
    index: start + i,
  }));
}

function excerpt(name: string, bytes: Uint8Array): Excerpt {
  return { name, head: toBase64(bytes.subarray(0, SHOWN.bytes)), bytes: bytes.length };
}

function clip(value: unknown, budget: { left: number }): Json {
  if (budget.left-- <= 0) return '…';
  if (typeof value === 'string' && value.length > SHOWN.characters)
    return `${value.slice(0, SHOWN.characters)}…`;
  if (typeof value !== 'object' || value === null) return value as Json;
  const entries: [string, unknown][] = Object.entries(value);
  const kept = entries.slice(0, SHOWN.items).map(([key, item]): [string, Json] => [key, clip(item, budget)]);
  if (entries.length > kept.length) kept.push(['…', `and ${entries.length - kept.length} more`]);
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}
