import { hash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { readNumber, writeNumber, type JournalRecord, type View } from '@pawl/journal';
import { TransientError } from '../errors';

/** Whole decisions, as they pass from node to node. */
export interface Commit {
  /** The fingerprint of the record before the first. */
  readonly previous: string;
  /** Of the history before the first record. It travels beside the encoded commit, which older versions must read. */
  readonly digest?: string;
  readonly records: readonly JournalRecord[];
}

const FINGERPRINT_BYTES = 16;
/** Takes in a record's header, with its time and hashes, and leaves out most of its bodies. */
const HASHED_BYTES = 4096;
/** The whole length, a checksum of what follows it, the first offset, the previous fingerprint. Then the records. */
const At = { length: 0, checksum: 4, first: 8, previous: 16, records: 16 + FINGERPRINT_BYTES } as const;

/** The fingerprint of an empty journal. */
export const EMPTY_FINGERPRINT = '0'.repeat(2 * FINGERPRINT_BYTES);

/** Tells most histories apart, by one record. It is all that older versions compare, so it goes with every digest. */
export function fingerprintOf({ payload }: JournalRecord): string {
  return hash('sha256', payload.subarray(0, HASHED_BYTES), 'hex').slice(0, 2 * FINGERPRINT_BYTES);
}

/** Null for an empty journal. */
export async function lastRecord(view: View): Promise<JournalRecord | null> {
  const [stream] = [...view.streams].find(([, { lastOffset }]) => lastOffset === view.offset) ?? [];
  const [record] = stream === undefined ? [] : await view.records(stream, [view.offset]);
  return record ?? null;
}

export function encodeCommit({ previous, records }: Commit): Buffer {
  const parts = records.flatMap(({ stream, payload }) => {
    const prefix = Buffer.from(`size${stream}\0`);
    prefix.writeUInt32BE(payload.length);
    return [prefix, payload];
  });
  const bytes = Buffer.concat([Buffer.alloc(At.records), ...parts]);
  bytes.writeUInt32BE(bytes.length, At.length);
  writeNumber(bytes, records[0]?.offset ?? 0, At.first);
  bytes.write(previous, At.previous, 'hex');
  bytes.writeUInt32BE(crc32(bytes.subarray(At.first)), At.checksum);
  return bytes;
}

/** The length of the commit that begins with these bytes. */
export function commitLength(start: Buffer): number {
  return start.length < At.records ? Infinity : start.readUInt32BE(At.length);
}

export function decodeCommit(bytes: Buffer): Commit {
  if (
    commitLength(bytes) !== bytes.length ||
    bytes.readUInt32BE(At.checksum) !== crc32(bytes.subarray(At.first))
  )
    throw new TransientError('a commit arrived damaged');
  const first = readNumber(bytes, At.first);
  const records: JournalRecord[] = [];
  for (let at: number = At.records; at < bytes.length;) {
    const start = bytes.indexOf(0, at + 4) + 1;
    // The checksum shows that this is what was sent, not that its sender framed it well.
    if (start === 0 || start + bytes.readUInt32BE(at) > bytes.length)
      throw new TransientError('a commit arrived with a record cut short');
    const stream = bytes.toString('utf8', at + 4, start - 1);
    at = start + bytes.readUInt32BE(at);
    records.push({ offset: first + records.length, stream, payload: bytes.subarray(start, at) });
  }
  return { previous: bytes.toString('hex', At.previous, At.records), records };
}

/** A peer's answer: a commit, and then its digest as text if the peer gave one. */
export function decodePage(bytes: Buffer): Commit {
  const length = commitLength(bytes);
  const commit = decodeCommit(bytes.subarray(0, length));
  return length < bytes.length ? { ...commit, digest: bytes.toString('latin1', length) } : commit;
}
