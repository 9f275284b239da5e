import { fdatasyncSync, fstatSync } from 'node:fs';
import { open, readdir, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { syncDirectory, unlessMissing } from './files';

/**
 * A small write on a fast disk is synced in less time than it takes to hand the call to another thread and hear
 * back. Anything else must not hold up the event loop.
 */
const INLINE = { maxBytes: 32 * 1024, maxLastSyncMs: 1 };

/** Syncs RocksDB's write-ahead log from outside, because the binding never does. */
export class WalSyncer {
  private number = 0;
  private file: FileHandle | null = null;
  private size = 0;
  private lastSyncMs = 0;

  constructor(
    private readonly directory: string,
    private readonly currentNumber: () => Promise<number>,
  ) {}

  /** Call after each write has finished, and before the next begins. */
  async sync({ mayBlock }: { readonly mayBlock: boolean }): Promise<void> {
    // A write goes whole into one log, and nothing else makes a log longer.
    const { file } = this;
    const size = file ? fstatSync(file.fd).size : 0;
    if (!file || size <= this.size) return this.syncRotated();
    const inline = mayBlock && size - this.size <= INLINE.maxBytes && this.lastSyncMs <= INLINE.maxLastSyncMs;
    this.size = size;
    const began = performance.now();
    if (inline) fdatasyncSync(file.fd);
    else await file.datasync();
    this.lastSyncMs = performance.now() - began;
  }

  async close(): Promise<void> {
    await this.file?.close();
    this.file = null;
  }

  /** The log can rotate twice between commits, so the write may lie in any file from the last known one on. */
  private async syncRotated(): Promise<void> {
    await this.close();
    const current = await this.currentNumber();
    for (const name of await readdir(this.directory)) {
      const number = Number(/^(\d+)\.log$/.exec(name)?.[1]);
      if (!(number >= this.number)) continue;
      // RocksDB deletes a log only once its contents are in a synced table.
      const file = await unlessMissing(open(join(this.directory, name), 'r+'));
      if (number === current) this.file = file;
      await file?.datasync();
      if (number !== current) await file?.close();
    }
    await syncDirectory(this.directory);
    this.number = current;
    this.size = (await this.file?.stat())?.size ?? 0;
  }
}
