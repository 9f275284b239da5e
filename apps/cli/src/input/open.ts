import { open, type FileHandle } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { asUsage } from '../failure';
import type { Chunks } from './entry';

const CHUNK_BYTES = 256 * 1024;

export interface Input {
  /** Empty for stdin. */
  readonly name: string;
  /** The size of a regular file. Stdin and pipes have none, and can be read only once. */
  readonly bytes: number | undefined;
  /** How far the latest reading has come. */
  readonly bytesRead: number;
  read(): Chunks;
  /** Also ends a reading that waits for more. */
  close(): Promise<void>;
}

export async function openInput(file: string | undefined): Promise<Input> {
  if (file === undefined || file === '-') return new Pipe('', process.stdin);
  return asUsage(`cannot read ${file}`, async () => {
    const handle = await open(file);
    const stats = await handle.stat();
    if (stats.isFile()) return new RegularFile(file, handle, stats.size);
    if (!stats.isDirectory()) return new Pipe(file, handle.createReadStream({ highWaterMark: CHUNK_BYTES }));
    await handle.close();
    throw new Error('it is a directory');
  });
}

class Pipe implements Input {
  readonly bytes = undefined;
  bytesRead = 0;

  constructor(
    readonly name: string,
    private readonly stream: Readable,
  ) {}

  async *read(): AsyncGenerator<Buffer> {
    for await (const chunk of this.stream as Chunks) {
      this.bytesRead += chunk.length;
      yield chunk;
    }
  }

  async close(): Promise<void> {
    this.stream.destroy();
  }
}

class RegularFile implements Input {
  bytesRead = 0;
  /** Where the first reading ended. What is appended to a log after that was not checked, so it is not read. */
  private end = Infinity;

  constructor(
    readonly name: string,
    private readonly handle: FileHandle,
    readonly bytes: number,
  ) {}

  async *read(): AsyncGenerator<Buffer> {
    for (this.bytesRead = 0; this.bytesRead < this.end;) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, this.end - this.bytesRead));
      const { bytesRead } = await this.handle.read({ buffer, position: this.bytesRead });
      if (bytesRead === 0) break;
      this.bytesRead += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
    if (this.bytesRead < this.end && this.end !== Infinity)
      throw new Error(`${this.name} became shorter while it was being sent`);
    this.end = this.bytesRead;
  }

  close(): Promise<void> {
    return this.handle.close();
  }
}
