import { segmentName } from '@pawl/journal';
import type { AnswerTo, ArchiveFile } from '@pawl/protocol';
import type { ChainAt } from '../reading';

const PAGE_FILES = 25;

export async function readArchiveFiles(
  { view, chain }: ChainAt,
  below?: number,
): Promise<AnswerTo<'archive'>> {
  const files: ArchiveFile[] = [];
  for await (const segment of view.segmentsBelow(chain, below ?? view.offset + 1, PAGE_FILES + 1)) {
    const { first, last, bytes } = segment;
    if (files.length === PAGE_FILES) return { files, next: last + 1 };
    const [isOnDisk, upload, isGivenUp] = await Promise.all([
      view.archive.isPresent(chain, segment),
      view.uploadOf(chain, segment),
      view.archive.isGivenUp(chain, segment),
    ]);
    const name = segmentName(chain, segment);
    files.push({ name, first, last, bytes, isOnDisk, isUploaded: upload !== null, isGivenUp });
  }
  return { files, next: null };
}
