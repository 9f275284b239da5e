import { readFile } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { DamageError, DirectoryError } from './errors';
import { unlessMissing, writeFileDurably } from './files';

export const FORMAT_VERSION = 1;

/** With a checksum, so that damage is not taken for a newer version, nor a newer version repaired. */
function lineFor(version: number): string {
  const text = `pawl data ${version}`;
  return `${text} ${crc32(text).toString(16).padStart(8, '0')}\n`;
}

export function writeFormat(path: string, version: number = FORMAT_VERSION): Promise<void> {
  return writeFileDurably(path, lineFor(version));
}

/** Resolves with the version, which this Pawl can read. */
export async function readFormat(path: string): Promise<number> {
  const line = await unlessMissing(readFile(path, 'utf8'));
  if (line === null) throw new DamageError(`${path} is missing`);
  const version = Number(/^pawl data (\d+) /.exec(line)?.[1]);
  if (!(version > 0) || line !== lineFor(version)) throw new DamageError(`${path} fails its checksum`);
  if (version <= FORMAT_VERSION) return version;
  throw new DirectoryError(
    `${path} says format ${version}, and this Pawl reads up to ${FORMAT_VERSION}. Upgrade Pawl.`,
  );
}
