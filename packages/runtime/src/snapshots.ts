import * as Schema from '@effect/schema/Schema';
import { pack, readNumber, Space, type Entry, type View, type Write } from '@pawl/journal';
import type { Catalog } from './codec';
import { States } from './states';

/** A snapshot is due after this much journal. It bounds the work of a restart, and of a jump to any offset. */
const EVERY = { events: 2000, bytes: 8 * 1024 * 1024 };

/** Says when the next snapshot is due. */
export class SnapshotSchedule {
  private events = 0;
  private bytes = 0;

  count(payloadBytes: number): void {
    this.events++;
    this.bytes += payloadBytes;
  }

  get due(): boolean {
    return this.events >= EVERY.events || this.bytes >= EVERY.bytes;
  }

  /** The write that stores all actors' states as one snapshot. */
  take(states: States): Write {
    this.events = this.bytes = 0;
    const value = Buffer.from(JSON.stringify([...states.byAddress]));
    return { kind: 'put', key: pack(Space.snapshots, states.offset), value };
  }
}

const decodePairs = Schema.decodeUnknownSync(
  Schema.parseJson(Schema.Array(Schema.Tuple(Schema.String, Schema.Unknown))),
);

/** Null if it does not fit today's schemas. A snapshot is only a cache, so that is no fault. */
export function decodeSnapshot(catalog: Catalog, { key, value }: Entry): States | null {
  try {
    const pairs = decodePairs(value.toString()).map(([address, state]): [string, unknown] => {
      const model = catalog.model(address.slice(address.lastIndexOf('/') + 1));
      return [address, Schema.decodeUnknownSync(model.state)(state)];
    });
    return new States(catalog, readNumber(key), new Map(pairs));
  } catch {
    return null;
  }
}

/** The latest usable snapshot at or below `offset`, or the states before any event. */
export async function snapshotAtOrBelow(view: View, catalog: Catalog, offset: number): Promise<States> {
  const range = { start: pack(Space.snapshots, 0), end: pack(Space.snapshots, offset + 1) };
  for await (const entry of view.scan(range, { reverse: true, readAhead: 1 })) {
    const states = decodeSnapshot(catalog, entry);
    if (states) return states;
  }
  return new States(catalog);
}
