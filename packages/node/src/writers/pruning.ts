import { progressOf, pruner, prunerMachine, trackedIn, type StoredEvent } from '@pawl/actors';
import type { EventLog, View } from '@pawl/runtime';
import type { ArchiveConfig } from '../config/schema';
import type { WriterContext } from './context';

export function startPruning({ system, log }: WriterContext, stream: string, archive: ArchiveConfig): void {
  const { journal } = log;
  const streamBytes = (): number => journal.streams.get(stream)?.bytes ?? 0;
  const progressed = { type: 'progressed' } as const;

  system.spawn({
    model: pruner,
    machine: prunerMachine,
    stream,
    ports: {
      ...archive,
      streamBytes,
      readEventsAfter: (offset, use) => log.read((view) => use(eventsAfter(log, view, stream, offset))),
      isSpent({ txs, block }) {
        const { batched, finalized } = progressOf(log.durable, stream);
        const finalBlock = trackedIn(log.durable, stream)?.local.finalized.number ?? -1;
        return Math.min(batched, finalized) >= txs && finalBlock >= block;
      },
      async snapshotPast(offset) {
        if (log.snapshotOffset < offset) await log.snapshot();
      },
      writeSegment: (range) => journal.writeSegment(stream, range),
      reclaim: (offset) => journal.reclaim(stream, offset),
    },
    // In segments that it could write if all were finalized.
    lag() {
      const spare = streamBytes() - log.durable.of(pruner, stream).bytes - archive.keepBytes;
      return Math.max(0, Math.floor(spare / archive.segmentBytes));
    },
    wakeOn: { HeadsMoved: progressed, BatchSigned: progressed, BlockObserved: progressed },
  });
}

async function* eventsAfter(
  { catalog }: EventLog,
  view: View,
  stream: string,
  after: number,
): AsyncGenerator<StoredEvent, void> {
  for await (const record of view.scanStream(stream, after))
    yield { offset: record.offset, bytes: record.payload.length, event: catalog.decode(record).event };
}
