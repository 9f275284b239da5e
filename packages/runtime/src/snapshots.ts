import * as Schema from '@effect/schema/Schema';
import { NewerDataError, pack, readNumber, Space, type Entry, type View, type Write } from '@pawl/journal';
import type { Catalog } from './codec';
import { stateVersionOf } from './model';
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
    const entries = Array.from(states.byAddress, ([address, state]) => {
      const version = stateVersionOf(states.catalog.model(kindAt(address)));
      return version === 1 ? [address, state] : [address, state, version];
    });
    const value = Buffer.from(JSON.stringify(entries));
    return { kind: 'put', key: pack(Space.snapshots, states.offset), value };
  }
}

/** An actor's address, its state, and the version of that state unless it is 1. */
const StoredState = Schema.Tuple(Schema.String, Schema.Unknown, Schema.optionalElement(Schema.Int));
const decodeEntries = Schema.decodeUnknownSync(Schema.parseJson(Schema.Array(StoredState)));

const kindAt = (address: string): string => address.slice(address.lastIndexOf('/') + 1);

/**
 * Brings each actor's state up to today's version. An actor that the snapshot lacks is in its initial state.
 * Null if the snapshot is malformed: it is only a cache, so an earlier one will do.
 */
export function decodeSnapshot(catalog: Catalog, { key, value }: Entry): States | null {
  const offset = readNumber(key);
  try {
    const states = decodeEntries(value.toString()).map(([address, stored, version = 1]) => {
      const model = catalog.has(kindAt(address)) && catalog.model(kindAt(address));
      if (!model || version > stateVersionOf(model)) {
        const state = `version ${version} of the state of ${JSON.stringify(address)}`;
        throw new NewerDataError(
          `The snapshot at offset ${offset} holds ${state}, which this Pawl does not know`,
        );
      }
      const due = model.migrations?.slice(version - 1) ?? [];
      const migrated = due.reduce((state, migrate) => migrate(state as never), stored);
      return [address, Schema.decodeUnknownSync(model.state)(migrated)] as [string, unknown];
    });
    return new States(catalog, offset, new Map(states));
  } catch (error) {
    if (error instanceof NewerDataError) throw error;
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
