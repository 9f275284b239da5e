import { parseSegmentName, segmentName, type EventLog, type Segment, type View } from '@pawl/runtime';

/** An archive file on this node's disk. */
export interface LocalFile {
  readonly chain: string;
  readonly segment: Segment;
  readonly size: number;
  readonly isUploaded: boolean;
}

/**
 * The archive files on this node's disk, as last seen. The uploader works from these and keeps no cursor, so it
 * passes over a file that is in cold storage, and finds that file when it is put back.
 */
export class LocalFiles {
  private byName = new Map<string, LocalFile>();

  constructor(private readonly log: EventLog) {}

  get all(): LocalFile[] {
    return [...this.byName.values()];
  }

  async refresh(): Promise<void> {
    await this.log.journal.settled();
    this.byName = await this.log.read(async (view) => {
      const found = new Map<string, LocalFile>();
      for (const name of await view.archive.list()) {
        const known = this.byName.get(name);
        const file = known?.isUploaded ? known : await describe(view, name);
        if (file) found.set(name, file);
      }
      return found;
    });
  }
}

/** Null for a file that the journal does not list, and for one that a repair has given up. */
async function describe(view: View, name: string): Promise<LocalFile | null> {
  const range = parseSegmentName(name);
  if (!range) return null;
  const chain = [...view.streams.keys()].find((stream) => segmentName(stream, range) === name);
  if (chain === undefined) return null;
  const segment = await view.segmentAt(chain, range.last);
  if (segment?.first !== range.first || segment.last !== range.last) return null;
  const size = await view.archive.localSize(chain, segment);
  if (size === null || (await view.archive.isGivenUp(chain, segment))) return null;
  return { chain, segment, size, isUploaded: (await view.uploadOf(chain, segment)) !== null };
}
