// Turns the range that was asked for into indexes, and finds the signatures around them.
import { backwards, firstBatchWhere, isCount, isoTime, mustHold, PawlError } from '@pawl/protocol';
import type { Batch, Bound, Bounds, TimeIndex } from '@pawl/protocol';
import { TX_LOG } from '../logs';
import { untilReady, type Patience } from '../not-yet';
import { readBatch } from '../pages';
import type { Session } from '../session';

type Side = 'start' | 'end';

export interface Plan {
  readonly start: number;
  readonly end: number;
  /** The batch of the transaction before the range, or batch 0. */
  readonly first: Batch;
  /** The batch of the transaction after the range. If none is signed yet, the batch that ends with the range. */
  readonly last: Batch;
  readonly checkpoint: { readonly size: number; readonly text: string };
}

export async function planExport(session: Session, { from, to }: Bounds, patience: Patience): Promise<Plan> {
  const { signal } = patience;
  const atEnd = to && (await locate(session, to, 'end', patience));
  const start = from ? (await locate(session, from, 'start', patience)).index : 0;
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
  return { start, end, first, last, checkpoint: witnessed ?? { size: last.end, text: last.checkpoint } };
}

async function locate(
  session: Session,
  bound: Bound,
  side: Side,
  patience: Patience,
): Promise<Omit<TimeIndex, 'timestamp'>> {
  const size = await sizeOf(session, patience);
  if ('index' in bound) {
    if (bound.index <= size) return { index: bound.index, batch: null };
    throw new PawlError(
      'not_yet',
      `the range reaches index ${bound.index}, and the node has only ${size} transactions`,
    );
  }

  const look = (): Promise<TimeIndex> => session.get('getIndex', { time: `${bound.time}` }, patience.signal);
  let found = await look();
  if (found.batch === null && bound.time <= Date.now()) {
    // What waits for its batch will be signed after that time.
    await batchCovering(session, size, patience);
    found = await look();
  }
  if (found.batch === null) throw notReached(bound.time, side);
  mustHold(isCount(found.index), 'the node sent a malformed index');
  return found;
}

function notReached(time: number, side: Side): PawlError {
  const isFuture = time > Date.now();
  const problem = isFuture
    ? `${isoTime(time)} is in the future`
    : `the node has nothing that was signed at or after ${isoTime(time)}`;
  if (side === 'start') return new PawlError('not_yet', `${problem}, so a range cannot start there`);
  const remedy = isFuture ? 'Wait for that time' : 'Submit any new transaction';
  return new PawlError(
    'not_yet',
    `${problem}, and only a later signature can prove that a range is complete up to then. ${remedy}, or give no end and export all that is signed`,
  );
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
