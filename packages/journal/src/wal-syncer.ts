import { open, readdir, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { syncDirectory, unlessMissing } from './files';

/** Syncs RocksDB's write-ahead log from outside, because the binding never does. */
export class WalSyncer {
  private number = 0;
  private file: FileHandle | null = null;

  constructor(
    private readonly directory: string,
    private readonly currentNumber: () => Promise<number>,
  ) {}

  /** Call after a write has finished, and before the next begins. */
  async sync(): Promise<void> {
    // The log seldom rotates, so sync the known one while asking whether it did.
    const [current] = await Promise.all([this.currentNumber(), this.file?.datasync()]);
    if (current !== this.number) await this.syncRotated(current);
  }

  async close(): Promise<void> {
    await this.file?.close();
    this.file = null;
  }

  /** The log can rotate twice between commits, so the write may lie in any file from the last known one on. */
  private async syncRotated(current: number): Promise<void> {
    await this.close();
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
  }
}
