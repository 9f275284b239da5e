import { SegmentError, type JournalRecord, type View } from '@pawl/journal';
import { PawlError } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import { EMPTY_FINGERPRINT, encodeCommit, fingerprintOf } from '../log/commit';
import { pastDigest } from '../log/digest';

const PAGE_BYTES = 4 * 1024 * 1024;

/** For a peer that etcd's tail has left behind: the whole decisions that follow offset `after`, as one commit. */
export function historyPage(log: EventLog, after: number, withDigest = false): Promise<Buffer> {
  return log.read(async (view) => {
    if (after >= view.offset) throw new PawlError('not_yet', `this node has nothing above offset ${after}`);
    const records: JournalRecord[] = [];
    let [previous, bytes] = [EMPTY_FINGERPRINT, 0];
    for await (const record of recordsAfter(view, Math.max(0, after - 1))) {
      if (record.offset === after) {
        previous = fingerprintOf(record);
        continue;
      }
      records.push(record);
      bytes += record.payload.length;
      if (bytes >= PAGE_BYTES && !log.catalog.decode(record).continues) break;
    }
    const commit = encodeCommit({ previous, records });
    const digest = withDigest ? await pastDigest(view, log.catalog, after) : null;
    return digest === null ? commit : Buffer.concat([commit, Buffer.from(digest, 'latin1')]);
  });
}

/** A peer that hears `pruned` loads a backup, which needs no object store. So a store that fails holds up no member. */
async function* recordsAfter(view: View, offset: number): AsyncGenerator<JournalRecord, void> {
  try {
    yield* view.scanAll(offset);
  } catch (error) {
    throw error instanceof SegmentError && error.isStoreAtFault
      ? new PawlError('pruned', error.message)
      : error;
  }
}
