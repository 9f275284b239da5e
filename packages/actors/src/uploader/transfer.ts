import { hashFile, isSameFile, SegmentError, segmentName } from '@pawl/runtime';
import type { EventLog, FileHashes, ObjectContent, Objects, Upload } from '@pawl/runtime';
import { SegmentUploaded } from './events';
import type { LocalFile } from './local-files';
import { uploadIn } from './model';

/** Moves files between this node's disk and the object store. It holds no view of the journal while it waits. */
export class Transfer {
  constructor(
    private readonly log: EventLog,
    private readonly objects: Objects,
  ) {}

  async upload(file: LocalFile, signal: AbortSignal): Promise<SegmentUploaded> {
    const { first, last } = file.segment;
    const [hashes, content] = await this.measure(file, signal);
    const event = SegmentUploaded.make({ chain: file.chain, first, last, url: this.objects.url, ...hashes });
    await this.objects.keep(uploadIn(event), async () => content, signal);
    return event;
  }

  /** Reads an earlier upload back, and sends the file again if its object is missing or changed. */
  async check(file: LocalFile, signal: AbortSignal): Promise<void> {
    const upload = await this.log.read((view) => view.uploadOf(file.chain, file.segment));
    if (!upload) throw new Error(`${segmentName(file.chain, file.segment)} has not been uploaded`);
    await this.objects.keep(upload, () => this.contentAsUploaded(file, upload, signal), signal);
  }

  async remove({ chain, segment }: LocalFile): Promise<void> {
    await this.log.journal.settled();
    await this.log.journal.removeSegment(chain, segment);
  }

  async probe(signal: AbortSignal): Promise<void> {
    const sample = await this.log.read(async (view) => {
      const upload = await view.firstUpload();
      return upload && !(await view.archive.isGivenUp(upload.stream, upload)) ? upload : null;
    });
    signal.throwIfAborted();
    await this.objects.probe(sample);
  }

  /** Each frame is checked as it is read, so a damaged file is never stored. */
  private async *bytesOf({ chain, segment }: LocalFile, signal: AbortSignal): AsyncGenerator<Buffer, void> {
    const archive = await this.log.read(async (view) => view.archive);
    for await (const bytes of archive.bytes(chain, segment)) {
      signal.throwIfAborted();
      yield bytes;
    }
  }

  /** The content reads the file again, when it is sent. */
  private async measure(file: LocalFile, signal: AbortSignal): Promise<[FileHashes, ObjectContent]> {
    const { md5, ...hashes } = await hashFile(this.bytesOf(file, signal));
    return [hashes, { size: hashes.size, md5, body: this.bytesOf(file, signal) }];
  }

  /** Another release may compress the same events to other bytes, and those must not take the object's name. */
  private async contentAsUploaded(
    file: LocalFile,
    upload: Upload,
    signal: AbortSignal,
  ): Promise<ObjectContent> {
    const [hashes, content] = await this.measure(file, signal);
    if (isSameFile(hashes, upload)) return content;
    throw new Error(
      `${segmentName(file.chain, file.segment)} is kept, since it is not the file that was uploaded, and the store lacks that one`,
    );
  }
}

/** Null if the object store is at fault, since status shows that in its own place. */
export function troubleOf(error: unknown): string | null {
  if (error instanceof SegmentError && error.isStoreAtFault) return null;
  return `cannot move a file to the object store: ${(error as Error).message}`;
}
