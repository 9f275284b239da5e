import { writeSync } from 'node:fs';
import { open, readFile } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { DamageError } from './errors';
import { unlessMissing, writeFileDurably } from './files';

/** A mark, kept outside the store, of the last offset that was durable. A store behind it has lost data. */
export interface HighWater {
  /** Call only once `offset` is durable in the store. */
  write(offset: number): void;
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** One line of fixed width, far shorter than a sector, so that overwriting it cannot tear. */
function lineFor(offset: number): string {
  const digits = String(offset).padStart(20, '0');
  return `${digits} ${crc32(digits).toString(16).padStart(8, '0')}\n`;
}

export function resetHighWater(path: string, offset: number): Promise<void> {
  return writeFileDurably(path, lineFor(offset));
}

export async function readHighWater(path: string): Promise<number> {
  const line = await unlessMissing(readFile(path, 'latin1'));
  if (line === null) throw new DamageError(`${path} is missing`);
  const offset = Number.parseInt(line, 10);
  if (line !== lineFor(offset)) throw new DamageError(`${path} fails its checksum`);
  return offset;
}

export async function openHighWater(path: string): Promise<HighWater> {
  const file = await open(path, 'r+');
  return {
    write: (offset) => void writeSync(file.fd, lineFor(offset), 0),
    sync: () => file.datasync(),
    close: () => file.close(),
  };
}
