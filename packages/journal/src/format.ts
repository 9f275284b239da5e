import { readFile } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { DamageError, NewerDataError } from './errors';
import { unlessMissing, writeFileDurably } from './files';

/** Raise it with any change that stores something which the last release cannot read. */
export const FORMAT_VERSION = 2;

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
  return requireKnownFormat(path, version);
}

export function requireKnownFormat(what: string, version: number): number {
  if (version <= FORMAT_VERSION) return version;
  throw new NewerDataError(`${what} says format ${version}, and this Pawl reads up to ${FORMAT_VERSION}`);
}
