import type { Store, StoreSnapshot, Write } from '@pawl/journal';
import type { Io } from './io';
import { VersionedMap } from './versioned-map';

/** What stands in for RocksDB. As there, a commit can be read before it is synced. */
export class SimulatedStore {
  /** Snapshots that were taken and not released, since the last `open`. */
  snapshots = 0;
  /** The writes of the last two commits since the last `open`, which are the end of its log. */
  lastCommits: (readonly Write[])[] = [];
  private readonly map = new VersionedMap();
  private syncedVersion = 0;

  /** `onMisuse` hears of each breach of the contract of `Store`. */
  constructor(
    private readonly onMisuse: (how: string) => void,
    private readonly onSynced?: (writes: readonly Write[]) => void,
  ) {}

  get hasUnsynced(): boolean {
    return this.map.version > this.syncedVersion;
  }

  dropUnsynced(): void {
    this.map.rollBack(this.syncedVersion);
  }

  /** RocksDB flushes what it recovers from its log, so all that it shows on opening is durable. */
  open(io: Io): Store {
    if (this.hasUnsynced) this.onSynced?.(this.lastCommits.at(-1) ?? []);
    this.syncedVersion = this.map.version;
    this.snapshots = 0;
    this.lastCommits = [];
    let state: 'idle' | 'committing' | 'failed' | 'closed' = 'idle';
    return {
      commit: async (writes) => {
        if (state !== 'idle') this.onMisuse(`a commit began on a store that is ${state}`);
        state = 'committing';
        try {
          await this.commit(io, writes);
          state = 'idle';
        } catch (error) {
          state = 'failed';
          throw error;
        }
      },
      snapshot: () => this.snapshot(io),
      compact: () => io.change('write', 'a compaction'),
      close: async () => {
        if (state === 'committing') this.onMisuse('the store was closed during a commit');
        state = 'closed';
      },
    };
  }

  private async commit(io: Io, writes: readonly Write[]): Promise<void> {
    await io.change('write', 'the log');
    this.map.apply(writes);
    this.lastCommits = [...this.lastCommits.slice(-1), writes];
    await io.change('sync', 'the log');
    this.syncedVersion = this.map.version;
    this.onSynced?.(writes);
    await io.synced('the log');
  }

  private snapshot(io: Io): StoreSnapshot {
    const { map, onMisuse } = this;
    const { version } = map;
    let released = false;
    this.snapshots++;
    function read(): Promise<void> | void {
      if (released) onMisuse('a snapshot was read after its release');
      return io.read('store');
    }
    return {
      async getMany(keys) {
        await read();
        return keys.map((key) => map.get(key, version));
      },
      async *scan(range, options = {}) {
        await read();
        for (const entry of map.entries(range, options, version)) yield entry;
      },
      release: () => {
        if (released) onMisuse('a snapshot was released twice');
        released = true;
        this.snapshots--;
      },
    };
  }
}
