// Turns the range that was asked for into indexes, and finds the signatures around them.
import {
  backwards,
  firstBatchWhere,
  isCount,
  isoTime,
  mustHold,
  PawlError,
  timeInQuery,
} from '@pawl/protocol';
import type { Batch, Bound, Bounds, TimeIndex } from '@pawl/protocol';
import { TX_LOG } from '../logs';
import { untilReady, type Patience } from '../not-yet';
import { readBatch } from '../pages';
import type { Session } from '../session';

/** For this long after a time, a busy chain may still be about to sign the batch that proves it past. */
const NEXT_BATCH_MS = 5000;
const LOOK_EVERY_MS = 200;

interface Place extends Omit<TimeIndex, 'timestamp'> {
  readonly isProved: boolean;
}

export interface Plan {
  /** What the export will be exactly of. */
  readonly bounds: Bounds;
  readonly start: number;
  readonly end: number;
  /** The batch of the transaction before the range, or batch 0. */
  readonly first: Batch;
  /** The batch of the transaction after the range. If none is signed yet, the batch that ends with the range. */
  readonly last: Batch;
  readonly checkpoint: { readonly size: number; readonly text: string };
}

export async function planExport(
  session: Session,
  { from, to }: Bounds,
  patience: Patience,
  openEnd = false,
): Promise<Plan> {
  const { signal } = patience;
  const atStart = from && (await locate(session, from, patience));
  if (from && !atStart?.isProved) throw notReached(from, 'so a range cannot start there');
  const atEnd = to && (await locate(session, to, patience));
  if (to && !atEnd?.isProved && !openEnd)
    throw notReached(to, 'and only a later signature can prove that a range is complete up to then');
  const start = atStart?.index ?? 0;
  const end = atEnd?.index ?? (await sizeOf(session, patience));
  if (start > end) throw backwards(from ?? { index: start }, to ?? { index: end });

  // Only the batch after the range shows that nothing else was signed before a time. Batch 0 needs no covering.
  const covered = atEnd?.batch ? end + 1 : end;
  const witnessed =
    session.cosigned.witnessed && (await session.witnessed(TX_LOG).covering(covered, patience));
  const latest = await batchCovering(session, witnessed?.size ?? covered, patience);
  const reaching = (size: number): Promise<Batch> =>
    firstBatchWhere(
      (batch) => batch.end >= size,
      latest,
      (number) => readBatch(session, number, { signal }),
    );
  const first = await reaching(start);
  const last = await reaching(Math.min(end + 1, witnessed?.size ?? latest.end));
  const bounds = { from, to: atEnd?.isProved ? to : undefined };
  return {
    bounds,
    start,
    end,
    first,
    last,
    checkpoint: witnessed ?? { size: last.end, text: last.checkpoint },
  };
}

/** `isProved` is false for a time with no signature at or after it. Its index is then the number of signed transactions. */
async function locate(session: Session, bound: Bound, patience: Patience): Promise<Place> {
  const size = await sizeOf(session, patience);
  if ('index' in bound) {
    if (bound.index <= size) return { index: bound.index, batch: null, isProved: true };
    throw new PawlError(
      'not_yet',
      `the range reaches index ${bound.index}, and the node has only ${size} transactions`,
    );
  }

  const look = (): Promise<TimeIndex> =>
    session.get('getIndex', { time: timeInQuery(bound.time) }, patience.signal);
  let found = await look();
  if (found.batch === null && bound.time <= Date.now()) {
    // What waits for its batch will be signed after that time.
    await batchCovering(session, size, patience);
    const deadline = Math.min(patience.deadline, performance.now() + bound.time + NEXT_BATCH_MS - Date.now());
    while ((found = await look()).batch === null && performance.now() < deadline) {
      const reason = new PawlError('not_yet', `nothing is signed after ${isoTime(bound.time)} yet`);
      await session.requester.pause(reason, LOOK_EVERY_MS, patience.signal);
    }
  }
  mustHold(isCount(found.index), 'the node sent a malformed index');
  return { ...found, isProved: found.batch !== null };
}

function notReached(bound: Bound, consequence: string): PawlError {
  const { time } = bound as { time: number };
  const [problem, remedy] =
    time > Date.now()
      ? [`${isoTime(time)} is in the future`, 'Wait for that time']
      : [
          `the node has nothing that was signed at or after ${isoTime(time)}`,
          'Submit any new transaction first',
        ];
  return new PawlError('not_yet', `${problem}, ${consequence}. ${remedy}`);
}

async function sizeOf(session: Session, { signal }: Patience): Promise<number> {
  const { size } = await session.get('getChain', {}, signal);
  mustHold(isCount(size), 'the node sent a malformed size');
  return size;
}

/** The latest batch, once it reaches this size. */
function batchCovering(session: Session, size: number, patience: Patience): Promise<Batch> {
  return untilReady(session, patience, async () => {
    const latest = await readBatch(session, 'latest', patience);
    if (latest.end >= size) return latest;
    throw new PawlError('not_yet', `the transactions from index ${latest.end} on are not signed yet`);
  });
}
