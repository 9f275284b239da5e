import type { FileWriter } from './archive/files';
import { lossMarkerName, parseSegmentName, segmentName } from './archive/segment';
import { ChunkKind, damagedBackup, decodeChunks, encodeChunks, type Chunk } from './backup-file';
import type { Storage } from './journal';
import { Space, under } from './keys';
import type { Write } from './store';
import type { View } from './view';

const ENTRIES_CHUNK_BYTES = 1024 * 1024;
const LENGTH_BYTES = 4;
const SPACES = [
  Space.streams,
  Space.events,
  Space.segments,
  Space.uploads,
  Space.snapshots,
  Space.projections,
  Space.idIndex,
  Space.stateTree,
];

export interface BackupSummary {
  /** The offset at which it is consistent. */
  readonly offset: number;
  /** Segments that were not in the archive, and so are not in the backup. */
  readonly absent: readonly string[];
  /** How many segments were only in the object store. The backup has their hashes. Left out if there are none. */
  readonly stored?: number;
}

/** All that a view shows, as bytes, a bounded piece at a time. */
export function exportBackup(view: View): AsyncGenerator<Buffer, void> {
  return encodeChunks(chunksOf(view));
}

async function* chunksOf(view: View): AsyncGenerator<Chunk, void> {
  for (const space of SPACES) yield* entryChunks(view, space);
  const absent: string[] = [];
  let stored = 0;
  for (const stream of view.streams.keys()) {
    for await (const segment of view.segments(stream)) {
      if (await view.archive.isGivenUp(stream, segment))
        yield { kind: ChunkKind.file, body: Buffer.from(lossMarkerName(stream, segment)) };
      if (!(await view.archive.isPresent(stream, segment))) {
        if (await view.uploadOf(stream, segment)) {
          stored++;
          continue;
        }
        // One that was uploaded since this view is fetched, because the backup will not know of its object.
        if (!(await view.archive.uploadOf(stream, segment))) {
          absent.push(segmentName(stream, segment));
          continue;
        }
      }
      yield { kind: ChunkKind.file, body: Buffer.from(segmentName(stream, segment)) };
      for await (const body of view.archive.bytes(stream, segment)) yield { kind: ChunkKind.bytes, body };
    }
  }
  const summary: BackupSummary = { offset: view.offset, absent, ...(stored > 0 && { stored }) };
  yield { kind: ChunkKind.end, body: Buffer.from(JSON.stringify(summary)) };
}

async function* entryChunks(view: View, space: Uint8Array): AsyncGenerator<Chunk, void> {
  let fields: Buffer[] = [];
  let bytes = 0;
  const cut = (): Chunk => {
    const body = Buffer.allocUnsafe(bytes);
    let at = 0;
    for (const field of fields) {
      body.set(field, body.writeUInt32BE(field.length, at));
      at += LENGTH_BYTES + field.length;
    }
    [fields, bytes] = [[], 0];
    return { kind: ChunkKind.entries, body };
  };
  const readAhead = space === Space.events ? 8 : 64;
  for await (const { key, value } of view.scan(under(space), { readAhead })) {
    fields.push(key, value);
    bytes += 2 * LENGTH_BYTES + key.length + value.length;
    if (bytes >= ENTRIES_CHUNK_BYTES) yield cut();
  }
  if (bytes > 0) yield cut();
}

/** Reads a backup to its end, and throws unless every checksum holds. */
export async function verifyBackup(source: AsyncIterable<Uint8Array>): Promise<BackupSummary> {
  let last: Chunk | undefined;
  for await (last of decodeChunks(source));
  return summaryOf(last?.body);
}

/** Fills empty storage from a backup. After a rejection, what it holds is worthless. */
export async function importBackup(
  source: AsyncIterable<Uint8Array>,
  { store, files, highWater }: Storage,
): Promise<BackupSummary> {
  let file: FileWriter | null = null;
  let last: Chunk | undefined;
  try {
    for await (last of decodeChunks(source)) {
      const { kind, body } = last;
      if (kind === ChunkKind.bytes && file) {
        await file.write(body);
        continue;
      }
      if (file) {
        await file.sync();
        await file.close();
        file = null;
        await files.syncDirectory();
      }
      if (kind === ChunkKind.entries) await store.commit(putsOf(body));
      else if (kind === ChunkKind.file) file = await files.create(fileNameOf(body));
      else if (kind !== ChunkKind.end) throw damagedBackup(`has a chunk of kind ${kind} out of place`);
    }
  } finally {
    await file?.close();
  }
  const summary = summaryOf(last?.body);
  highWater?.write(summary.offset);
  await highWater?.sync();
  return summary;
}

function putsOf(body: Buffer): Write[] {
  const puts: Write[] = [];
  let at = 0;
  const field = (): Buffer => {
    const start = at + LENGTH_BYTES;
    at = start > body.length ? Infinity : start + body.readUInt32BE(at);
    if (at > body.length) throw damagedBackup('has an entry that overruns its chunk');
    return body.subarray(start, at);
  };
  while (at < body.length) {
    const [key, value] = [field(), field()];
    if (!SPACES.some(([first]) => first === key[0])) throw damagedBackup('has a key that no journal has');
    puts.push({ kind: 'put', key, value });
  }
  return puts;
}

/** Only a segment's name or its loss marker's, so that a backup cannot write outside the archive. */
function fileNameOf(body: Buffer): string {
  const name = body.toString();
  if (!parseSegmentName(name.replace(/\.lost$/, ''))) throw damagedBackup('names a file that no archive has');
  return name;
}

function summaryOf(body: Buffer | undefined): BackupSummary {
  try {
    const { offset, absent, stored } = JSON.parse(String(body)) as BackupSummary;
    if (Number.isSafeInteger(offset) && offset >= 0)
      return { offset, absent: absent.map(String), ...(stored && { stored: Number(stored) }) };
  } catch {
    // As for a bad offset.
  }
  throw damagedBackup('has no summary at its end');
}
