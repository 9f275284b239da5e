// What the journal knows of a segment's copy in an object store.
import { createHash, hash } from 'node:crypto';
import { NUMBER_BYTES, pack, readNumber, Space } from '../keys';
import type { Entry, Write } from '../store';
import { segmentName, type OffsetRange } from './segment';

/** Each piece of a file has a hash of its own, so that a read can fetch and check one piece. Part of the disk format. */
export const PIECE_BYTES = 1024 * 1024;
const HASH_BYTES = 32;

export interface FileHashes {
  /** The size of the file. */
  readonly size: number;
  /** The SHA-256 of each piece, end to end. */
  readonly hashes: Uint8Array;
}

/** A segment file of which an object store was seen to hold a good copy. */
export interface Upload extends OffsetRange, FileHashes {
  readonly stream: string;
  /** Where it went. Reads look in the store that is configured now, so this only serves messages. */
  readonly url: string;
}

/** Other bytes get another name, so that no node and no fork can replace the object of another. */
export function objectName(upload: Upload): string {
  return `${segmentName(upload.stream, upload)}.${hash('sha256', upload.hashes, 'hex')}`;
}

/** It stops reading once it has more than `maxBytes`. */
export async function hashPieces(
  source: AsyncIterable<Uint8Array>,
  maxBytes = Infinity,
): Promise<FileHashes> {
  const hashes: Buffer[] = [];
  let piece = createHash('sha256');
  let size = 0;
  for await (const chunk of source) {
    for (let at = 0; at < chunk.length;) {
      const part = chunk.subarray(at, at + PIECE_BYTES - (size % PIECE_BYTES));
      piece.update(part);
      at += part.length;
      size += part.length;
      if (size % PIECE_BYTES > 0) continue;
      hashes.push(piece.digest());
      piece = createHash('sha256');
    }
    if (size > maxBytes) break;
  }
  if (size % PIECE_BYTES > 0) hashes.push(piece.digest());
  return { size, hashes: Buffer.concat(hashes) };
}

/** One pass gives the journal's hashes, and the checksum that a store asks for. */
export async function hashFile(source: AsyncIterable<Uint8Array>): Promise<FileHashes & { md5: Buffer }> {
  const md5 = createHash('md5');
  async function* summed(): AsyncGenerator<Uint8Array, void> {
    for await (const chunk of source) yield (md5.update(chunk), chunk);
  }
  return { ...(await hashPieces(summed())), md5: md5.digest() };
}

export function isSameFile(a: FileHashes, b: FileHashes): boolean {
  return a.size === b.size && Buffer.compare(a.hashes, b.hashes) === 0;
}

export function isPiece({ hashes }: FileHashes, number: number, bytes: Uint8Array): boolean {
  return hash('sha256', bytes, 'buffer').equals(
    hashes.subarray(number * HASH_BYTES, (number + 1) * HASH_BYTES),
  );
}

export function uploadKey(stream: string, { last }: OffsetRange): Buffer {
  return pack(Space.uploads, stream, last);
}

/** The commit after which the local file may go. */
export function uploadWrites(upload: Upload): Write[] {
  const { stream, first, size, url, hashes } = upload;
  return [{ kind: 'put', key: uploadKey(stream, upload), value: pack(first, size, url, hashes) }];
}

export function readUpload({ key, value }: Entry): Upload {
  const urlEnd = value.indexOf(0, 2 * NUMBER_BYTES);
  return {
    stream: key.toString('utf8', Space.uploads.length, key.length - NUMBER_BYTES - 1),
    first: readNumber(value, 0),
    last: readNumber(key),
    size: readNumber(value, NUMBER_BYTES),
    url: value.toString('utf8', 2 * NUMBER_BYTES, urlEnd),
    hashes: value.subarray(urlEnd + 1),
  };
}
