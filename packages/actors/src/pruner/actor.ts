import { rootMessage, type EventLog, type OffsetRange, type Segment, type View } from '@pawl/runtime';
import { BatchSigned } from '../batch-maker/events';
import { chainsIn, defineActor, type AnyActor, type ChainHost, type Running } from '../definition';
import { BlockObserved, HeadsMoved } from '../head-tracker/events';
import { CheckpointCosigned } from '../witness/events';
import { prunerMachine, type PrunerPorts } from './machine';
import { pruner } from './model';
import { planSegment } from './plan';
import { summaryOf, type Summary } from './summary';

type Needs = ChainHost<{ readonly archive: Pick<PrunerPorts, 'keepBytes' | 'segmentBytes'> }>;

/** A compaction also rewrites what lies beside the deleted events, so it waits for this much, or for a lull. */
const RECLAIM_AFTER = { bytes: 32 * 1024 * 1024, lullMs: 1000 };
const progressed = { type: 'progressed' } as const;

export const prunerActor = defineActor({
  model: pruner,
  machine: prunerMachine,
  scope: 'any chain',
  wakeOn: [
    { label: 'signed', events: [BatchSigned], nudge: progressed },
    { label: 'moved', events: [HeadsMoved, BlockObserved], nudge: progressed },
    { label: 'cosigned', events: [CheckpointCosigned], nudge: progressed },
  ],

  start({ chain, settings: { archive }, actors, config, log, summaries, peer }: Needs, spawn) {
    const readers = actors.filter(({ scope }) => scope === 'node' || chainsIn(scope, config).includes(chain));
    const streamBytes = (): number => log.journal.streams.get(chain)?.bytes ?? 0;
    const cursorOf = (actor: AnyActor): number =>
      actor.cursor?.(log.durable, chain) ??
      (peer(actor, chain) as Running | undefined)?.cursor?.() ??
      Infinity;
    spawn({
      ports: {
        ...archive,
        streamBytes,
        boundary: () => Math.min(...readers.map(cursorOf)),
        plan: (state) =>
          log.read((view) => {
            const read = (after: number): AsyncIterable<Summary> => eventsAfter(log, view, chain, after);
            return planSegment(
              state,
              { read, recall: (after) => summaries.after(after) },
              archive.segmentBytes,
            );
          }),
        writeSegment: (range) => writeSegment(log, chain, range),
        reclaim: (offset) => log.journal.reclaim(chain, offset),
        reclaimAfter: RECLAIM_AFTER,
      },
      // In segments that it could write if all were finalized.
      lag() {
        const spare = streamBytes() - log.durable.of(pruner, chain).bytes - archive.keepBytes;
        return Math.max(0, Math.floor(spare / archive.segmentBytes));
      },
    });
    return {};
  },

  async replicate({ log, logger }, chain, segment) {
    await writeSegment(log, chain, segment);
    const onError = (error: unknown): void =>
      logger.debug('Archived events keep their room', { error: rootMessage(error) });
    return () => void log.journal.reclaim(chain, segment.last).catch(onError);
  },
});

/** `SegmentArchived` deletes these events, so a snapshot past them and their file must be durable before it. */
async function writeSegment(log: EventLog, chain: string, range: OffsetRange): Promise<Segment> {
  if (log.snapshotOffset < range.last) await log.snapshot();
  return log.journal.writeSegment(chain, range);
}

async function* eventsAfter(
  { catalog }: EventLog,
  view: View,
  chain: string,
  after: number,
): AsyncGenerator<Summary, void> {
  for await (const record of view.scanStream(chain, after))
    yield summaryOf(catalog.decode(record), record.payload.length);
}
