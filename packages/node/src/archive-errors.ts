// What a node says when old history cannot be read.
import type { Journal, SegmentError } from '@pawl/journal';
import { PawlError } from '@pawl/protocol';
import type { Logger } from '@pawl/runtime';

/** The answer to a read that needed this archive file. */
export function explainSegment({ segment, reason, message }: SegmentError, logger: Logger): PawlError {
  // The store's own words may name an account, or the object of a guarded chain.
  if (reason === 'unreachable')
    return new PawlError(
      'unavailable',
      `archive/${segment} is in an object store that cannot be read now; the node's status says why`,
    );
  if (reason === 'badly stored') return new PawlError('unavailable', message);
  if (reason !== 'damaged') return new PawlError('pruned', message);
  logger.error('A segment is damaged', { error: message });
  return new PawlError('internal', message);
}

/** A config that has lost its `objectStore` would otherwise show only when someone reads old history. */
export async function warnOfMissingStore(journal: Journal, logger: Logger): Promise<void> {
  if (journal.objects) return;
  await journal.read(async (view) => {
    const upload = await view.firstUpload();
    if (upload && (await view.archive.localSize(upload.stream, upload)) === null)
      logger.warn(
        'Old history is in an object store, and cannot be read, since the config has no objectStore',
        { url: upload.url },
      );
  });
}
