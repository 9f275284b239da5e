import type { Files } from '@pawl/journal';
import type { World } from '../world';
import type { Io } from './io';

interface File {
  bytes: Buffer;
  syncedBytes: number;
}

/** A segment's steps are few beside a log's. */
const WEIGHT = 3;

/** A directory in which contents last once they are synced, and names once the directory is. */
export class SimulatedFiles {
  /** Is shown each file as it is about to be removed. */
  onRemove: (name: string, bytes: Buffer | null) => void = () => undefined;
  private names = new Map<string, File>();
  private syncedNames = new Map<string, File>();
  /** The directory after each change since its last sync. A power loss leaves one of these, or none. */
  private unsynced: Map<string, File>[] = [];
  /** What an operator or bit rot has done, which can be undone: null for a file that was moved away. */
  private readonly tampered = new Map<string, Buffer | null>();

  constructor(private readonly world: World) {}

  isDurable(name: string): boolean {
    const file = this.syncedNames.get(name);
    return file !== undefined && file.syncedBytes === file.bytes.length;
  }

  has(name: string): boolean {
    return this.names.has(name);
  }

  get hasTampered(): boolean {
    return this.tampered.size > 0;
  }

  isTampered(name: string): boolean {
    return this.tampered.has(name);
  }

  moveAway(name: string): void {
    this.tampered.set(name, null);
  }

  flipBit(name: string): void {
    const { random } = this.world;
    const bytes = Buffer.from(this.names.get(name)?.bytes ?? []);
    const at = random.below(bytes.length);
    bytes.writeUInt8(bytes.readUInt8(at) ^ (1 << random.below(8)), at);
    this.tampered.set(name, bytes);
  }

  putAllBack(): void {
    this.tampered.clear();
  }

  losePower(): void {
    const { world } = this;
    const kept = world.random.pick([this.syncedNames, ...this.unsynced]);
    if (this.unsynced.length > 0 && kept !== this.unsynced.at(-1)) world.reach('unsynced name lost');
    [this.names, this.syncedNames, this.unsynced] = [new Map(kept), kept, []];
    for (const file of kept.values()) if (file.syncedBytes < file.bytes.length) this.tear(file);
  }

  open(io: Io): Files {
    return {
      create: async (name) => {
        await io.change('write', name, WEIGHT);
        const file = { bytes: Buffer.alloc(0), syncedBytes: 0 };
        this.change((names) => names.set(name, file));
        return {
          async write(bytes) {
            await io.change('write', name);
            file.bytes = Buffer.concat([file.bytes, bytes]);
          },
          async sync() {
            await io.change('sync', name, WEIGHT);
            file.syncedBytes = file.bytes.length;
          },
          close: async () => undefined,
        };
      },
      rename: async (from, to) => {
        await io.change('write', `the name ${to}`, WEIGHT);
        const file = this.names.get(from);
        if (!file) throw new Error(`ENOENT: ${from} cannot be renamed`);
        this.change((names) => names.set(to, file).delete(from));
      },
      remove: async (name) => {
        await io.change('write', `the removal of ${name}`, WEIGHT);
        this.onRemove(name, this.names.get(name)?.bytes ?? null);
        this.tampered.delete(name);
        this.change((names) => names.delete(name));
      },
      list: async () => [...this.names.keys()].filter((name) => this.contentsOf(name) !== null),
      syncDirectory: async () => {
        await io.change('sync', 'the archive', WEIGHT);
        [this.syncedNames, this.unsynced] = [new Map(this.names), []];
        await io.synced('the archive', WEIGHT);
      },
      size: async (name) => this.contentsOf(name)?.length ?? null,
      read: async (name, at, length) => {
        await io.read('segment');
        this.world.reach('segment read');
        const bytes = this.contentsOf(name);
        return bytes && Buffer.from(bytes.subarray(at, at + length));
      },
    };
  }

  private contentsOf(name: string): Buffer | null {
    return (this.tampered.has(name) ? this.tampered.get(name) : this.names.get(name)?.bytes) ?? null;
  }

  private change(edit: (names: Map<string, File>) => unknown): void {
    edit(this.names);
    this.unsynced.push(new Map(this.names));
  }

  /** Its length and its blocks reach the disk apart: it may be cut short, and may have a hole of zeros. */
  private tear(file: File): void {
    const { random } = this.world;
    const length = random.between(file.syncedBytes, file.bytes.length);
    const hole = random.between(file.syncedBytes, length);
    file.bytes = Buffer.from(file.bytes.subarray(0, length)).fill(0, hole, random.between(hole, length));
    file.syncedBytes = length;
    this.world.reach('unsynced file torn');
  }
}
