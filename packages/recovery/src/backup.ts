import { PassThrough, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { exportBackup, rootMessage } from '@pawl/journal';
import type { Node } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import { requireSegmentsListed } from './segments';

/** The journal and its archive at the durable offset, read at the reader's pace. It holds no key or token. */
export function backupOf(node: Node): Readable {
  const { log, logger } = node;
  const output = new PassThrough();
  const ended = new AbortController();
  // A stalled reader must not hold up a node that stops.
  void node
    .untilStopped(ended.signal)
    .then(
      () => ended.signal.aborted || output.destroy(new PawlError('unavailable', 'the node is shutting down')),
    );
  log
    .read(async (view, states) => {
      await requireSegmentsListed(view, states);
      await pipeline(exportBackup(view), output);
    })
    .catch((error: unknown) => {
      logger.warn('A backup was cut short', { error: rootMessage(error) });
      output.destroy();
    })
    .finally(() => ended.abort());
  return output;
}
