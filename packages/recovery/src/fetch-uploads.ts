import { CATALOG, uploadIn, type SegmentUploaded } from '@pawl/actors';
import { DirectoryError, filesIn, Objects, PIECE_BYTES, SegmentError, segmentName } from '@pawl/journal';
import type { Files, JournalRecord, ObjectStore, Upload } from '@pawl/journal';
import type { FaultySegment } from './segments';

/** A repair that could not see the store would take all that is there for lost. */
export function needsObjectStore(url: string | undefined): DirectoryError {
  return new DirectoryError(
    `Some archive files are in ${url}, and a repair must read them. Pass a --config with that objectStore.`,
  );
}

/**
 * Brings back the files whose uploads a salvage comes across. The journal's list of uploads may be what is damaged,
 * or a repair may drop those events, and in both cases nothing else would say where the files are.
 */
export class UploadFetcher {
  private readonly seen = new Set<string>();
  private readonly waiting: Upload[] = [];
  private readonly objects: Objects | null;

  constructor(
    objectStore: ObjectStore | null | undefined,
    private readonly archive: string,
    private readonly into: string,
  ) {
    this.objects = objectStore ? new Objects(objectStore) : null;
  }

  note(record: JournalRecord): void {
    const upload = uploadOf(record);
    if (!upload || this.seen.has(segmentName(upload.stream, upload))) return;
    this.seen.add(segmentName(upload.stream, upload));
    this.waiting.push(upload);
  }

  /** Yields each file's name once it is durable. The caller may `note` more meanwhile, as files tell of older ones. */
  async *fetchAll(): AsyncGenerator<string, void> {
    const [archive, into] = [filesIn(this.archive), filesIn(this.into)];
    for (let upload; (upload = this.waiting.pop());) {
      const name = segmentName(upload.stream, upload);
      if ((await archive.size(name)) !== null) continue;
      if (!this.objects) throw needsObjectStore(upload.url);
      if (await download(this.objects, upload, into)) yield name;
    }
  }
}

/** Fetches a good copy of each damaged file that was uploaded, and gives the faults that remain. */
export async function replaceDamaged(
  faults: readonly FaultySegment[],
  objectStore: ObjectStore | null | undefined,
  into: string,
): Promise<FaultySegment[]> {
  const remaining: FaultySegment[] = [];
  for (const fault of faults) {
    const upload = fault.error.reason === 'damaged' && fault.upload;
    if (upload && !objectStore) throw needsObjectStore(upload.url);
    const isReplaced =
      upload && objectStore && (await download(new Objects(objectStore), upload, filesIn(into)));
    if (!isReplaced) remaining.push(fault);
  }
  return remaining;
}

function uploadOf(record: JournalRecord): Upload | null {
  try {
    const { event } = CATALOG.decode(record);
    return event.type === 'SegmentUploaded' ? uploadIn(event as SegmentUploaded) : null;
  } catch {
    return null; // The salvage stops before an event that cannot be read.
  }
}

/** False if the object is missing or changed. The repair then reports what that costs. */
async function download(objects: Objects, upload: Upload, files: Files): Promise<boolean> {
  const name = segmentName(upload.stream, upload);
  const file = await files.create(name);
  try {
    for (let at = 0; at < upload.size; at += PIECE_BYTES)
      await file.write(await objects.read(upload, at, PIECE_BYTES));
    await file.sync();
    await files.syncDirectory();
    return true;
  } catch (error) {
    await files.remove(name);
    if (error instanceof SegmentError && error.reason === 'badly stored') return false;
    throw error;
  } finally {
    await file.close();
  }
}
