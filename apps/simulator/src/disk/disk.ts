import { NUMBER_BYTES, readNumber, readUpload, segmentName, Space } from '@pawl/journal';
import type { HighWater, Storage, Write } from '@pawl/journal';
import { injected } from '../faults';
import type { Death } from '../life';
import type { World } from '../world';
import { SimulatedFiles } from './files';
import { PERFECT_IO, type Io } from './io';
import { SimulatedStore } from './store';
import { tearLog } from './torn-log';

/** A data directory: the store, the high-water file and the segments. It knows what a power loss would leave. */
export class Disk {
  readonly store: SimulatedStore;
  readonly files: SimulatedFiles;
  /** The last offset that a commit has synced. */
  syncedOffset = 0;
  /** The segments that a synced commit names. */
  readonly segments: string[] = [];
  /** Those of them whose upload a synced commit records. */
  readonly uploads = new Set<string>();
  /** The high-water file as last synced, then each value written since. */
  private marks = [0];
  private isRestoring = false;

  constructor(private readonly world: World) {
    this.files = new SimulatedFiles(world);
    this.store = new SimulatedStore(
      (how) => world.fail('Acknowledged means durable', how),
      (writes) => writes.forEach((write) => this.follow(write)),
    );
  }

  get mark(): number {
    return this.marks.at(-1) ?? 0;
  }

  get syncedMark(): number {
    return this.marks[0] ?? 0;
  }

  open(io: Io): Storage {
    const store = this.store.open(io);
    return { store, files: this.files.open(io), highWater: this.highWater(io), close: () => store.close() };
  }

  /** A backup names its segments before it brings their files, so nothing is checked while it is loaded. */
  async restore<T>(load: (storage: Storage) => Promise<T>): Promise<T> {
    this.isRestoring = true;
    return load(this.open(PERFECT_IO)).finally(() => (this.isRestoring = false));
  }

  /** A kill leaves all to the kernel. An exit with a commit unsynced follows a failed sync, which may have lost it. */
  outlive(death: Death): void {
    const { world, store } = this;
    if (store.hasUnsynced) {
      const lost = death !== 'kill' && world.random.chance(0.6);
      if (lost) {
        tearLog(world, store.lastCommits);
        store.dropUnsynced();
      }
      world.reach(lost ? 'unsynced commit lost' : 'unsynced commit kept');
      world.note('disk', `the unsynced commit is ${lost ? 'lost' : 'kept'}`);
    }
    if (death !== 'power loss') return;
    const mark = world.random.pick(this.marks);
    if (mark < this.mark) world.reach('high-water mark fell back');
    this.marks = [mark];
    this.files.losePower();
  }

  private highWater(io: Io): HighWater {
    return {
      write: (offset) => {
        if (this.world.strikes('failed write', 'the high-water file')) throw injected('EIO in a write');
        this.marks.push(offset);
      },
      sync: async () => {
        const written = this.marks.length;
        await io.change('sync', 'the high-water file');
        this.marks = this.marks.slice(written - 1);
      },
      close: async () => undefined,
    };
  }

  private follow(write: Write): void {
    if (write.kind !== 'put') return;
    const space = write.key[0];
    if (space === Space.uploads[0]) {
      const upload = readUpload({ key: Buffer.from(write.key), value: Buffer.from(write.value) });
      this.uploads.add(segmentName(upload.stream, upload));
    }
    if (this.isRestoring) return;
    if (space === Space.events[0]) {
      this.syncedOffset = Math.max(this.syncedOffset, readNumber(Buffer.from(write.key)));
    } else if (space === Space.segments[0]) {
      const key = Buffer.from(write.key);
      const stream = key.toString('utf8', Space.segments.length, key.length - NUMBER_BYTES - 1);
      const name = segmentName(stream, {
        first: readNumber(Buffer.from(write.value), 0),
        last: readNumber(key),
      });
      this.segments.push(name);
      if (!this.files.isDurable(name))
        this.world.fail('Replayable', `the events of ${name} were deleted before that file was durable`);
    } else if (space === Space.idIndex[0]) this.followIdIndex(Buffer.from(write.key));
  }

  /** A table's filter is its last part. Its key is the chain, the level, the number, `filter` and a piece. */
  private followIdIndex(key: Buffer): void {
    if (key.includes('filter'))
      this.world.reach(readNumber(key, key.indexOf(0) + 1) === 0 ? 'id span stored' : 'id tables merged');
  }
}
