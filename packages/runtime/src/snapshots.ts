import * as Schema from '@effect/schema/Schema';
import { DirectoryError, NewerDataError, pack, readNumber, rootMessage, Space } from '@pawl/journal';
import type { Entry, View, Write } from '@pawl/journal';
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
const decodeEntries = Schema.decodeUnknownOption(Schema.parseJson(Schema.Array(StoredState)));

const kindAt = (address: string): string => address.slice(address.lastIndexOf('/') + 1);

/**
 * Brings each actor's state up to today's version. An actor that the snapshot lacks is in its initial state.
 * Null if the snapshot is malformed: it is only a cache, so an earlier one will do.
 */
export function decodeSnapshot(catalog: Catalog, { key, value }: Entry): States | null {
  const offset = readNumber(key);
  const entries = decodeEntries(value.toString());
  if (entries._tag === 'None') return null;
  const states = new Map<string, unknown>();
  for (const [address, stored, version = 1] of entries.value) {
    const found = `The snapshot at offset ${offset} holds version ${version} of the state of ${JSON.stringify(address)}`;
    const model = catalog.has(kindAt(address)) && catalog.model(kindAt(address));
    if (!model || version > stateVersionOf(model))
      throw new NewerDataError(`${found}, which this Pawl does not know`);
    const due = model.migrations?.slice(version - 1) ?? [];
    try {
      const migrated = due.reduce((state, migrate) => migrate(state as never), stored);
      states.set(address, Schema.decodeUnknownSync(model.state)(migrated));
    } catch (error) {
      if (due.length === 0) return null;
      // Every older snapshot would fail too, and the start would replay from genesis without saying why.
      throw new DirectoryError(
        `${found}, which this Pawl failed to migrate: ${rootMessage(error)}. ` +
          'Go back to the earlier release, or run `pawl replay --rebuild`.',
      );
    }
  }
  return new States(catalog, offset, states);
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
