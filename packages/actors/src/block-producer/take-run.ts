import { FRAME_HEADER_BYTES, frameCount, frameLength, type Frames } from '@pawl/protocol';
import type { SequencedRun, SequencedTxs } from '../sequencer/sequenced-run';

export interface Room {
  readonly txs: number;
  readonly bytes: number;
  /** Take a first transaction of any size, so that one larger than a block gets a block to itself. */
  readonly atLeastOne: boolean;
}

/** The sequenced transactions from `start` that fit, a piece at a time. */
export async function* takeFitting(
  txs: SequencedTxs,
  start: number,
  room: Room,
): AsyncGenerator<SequencedRun, void> {
  let bytesLeft = room.bytes;
  for await (const run of txs.runs(start, Math.min(txs.size(), start + room.txs))) {
    const { frames } = run;
    if (bodyBytesOf(frames) > bytesLeft) {
      const least = room.atLeastOne && run.start === start ? 1 : 0;
      yield run.slice(run.start, run.start + Math.max(least, countFitting(frames, bytesLeft)));
      return;
    }
    bytesLeft -= bodyBytesOf(frames);
    yield run;
  }
}

export function bodyBytesOf(frames: Frames): number {
  return frames.bytes.length - frameCount(frames) * FRAME_HEADER_BYTES;
}

/** Not all of them fit. */
function countFitting(frames: Frames, bytes: number): number {
  let count = 0;
  while ((bytes -= frameLength(frames, count)) >= 0) count++;
  return count;
}
