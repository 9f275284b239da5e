import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { syncDirectory, unlessMissing } from '../files';

export interface FileWriter {
  write(bytes: Uint8Array): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** All that is needed to read a segment. */
export type FileReader = Pick<Files, 'size' | 'read'>;

/**
 * One flat directory. Each step towards durability is a call of its own, so that a simulator can lose
 * contents that were not synced, and names whose directory was not.
 */
export interface Files {
  /** Replaces any file of that name. */
  create(name: string): Promise<FileWriter>;
  rename(from: string, to: string): Promise<void>;
  /** Does nothing if there is no such file. */
  remove(name: string): Promise<void>;
  syncDirectory(): Promise<void>;
  list(): Promise<string[]>;
  /** Null if there is no such file. */
  size(name: string): Promise<number | null>;
  /** Fewer bytes where the file ends first, and null if there is no such file. */
  read(name: string, at: number, length: number): Promise<Buffer | null>;
}

/** No file is held open, so an operator may move one at any time. The directory is made on first use. */
export function filesIn(directory: string): Files {
  return {
    async create(name) {
      await mkdir(directory, { recursive: true });
      const file = await open(join(directory, name), 'w');
      return { write: (bytes) => file.writeFile(bytes), sync: () => file.sync(), close: () => file.close() };
    },
    rename: (from, to) => rename(join(directory, from), join(directory, to)),
    remove: (name) => rm(join(directory, name), { force: true }),
    list: async () => (await unlessMissing(readdir(directory))) ?? [],
    async syncDirectory() {
      await syncDirectory(directory);
      await syncDirectory(dirname(directory));
    },
    size: async (name) => (await unlessMissing(stat(join(directory, name))))?.size ?? null,
    async read(name, at, length) {
      const file = await unlessMissing(open(join(directory, name), 'r'));
      if (!file) return null;
      try {
        const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, at);
        return buffer.subarray(0, bytesRead);
      } finally {
        await file.close();
      }
    },
  };
}
