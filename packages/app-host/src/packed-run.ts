import type { PackedRun } from '@pawl/actors';
import {
  frameBody,
  frameCount,
  HASH_BYTES,
  hashFrames,
  parseFrames,
  sliceFrames,
  toFrames,
} from '@pawl/protocol';

export function packRun(bodies: readonly Uint8Array[]): PackedRun {
  const frames = toFrames(bodies);
  return { frames: frames.bytes, ids: hashFrames(frames) };
}

export const countOf = ({ ids }: PackedRun): number => ids.length / HASH_BYTES;

export function bodiesOf(run: Pick<PackedRun, 'frames'>): Uint8Array[] {
  const frames = parseFrames(run.frames);
  return Array.from({ length: frameCount(frames) }, (_, position) => frameBody(frames, position));
}

/** `latin1` gives the shortest text, for keys of a map. */
export function idsOf(run: PackedRun, encoding: 'hex' | 'latin1'): string[] {
  const all = Buffer.from(run.ids.buffer, run.ids.byteOffset, run.ids.length).toString(encoding);
  const width = all.length / countOf(run);
  return Array.from({ length: countOf(run) }, (_, at) => all.slice(at * width, (at + 1) * width));
}

/** A view of the transactions from `start` up to, and without, `end`. */
export function sliceRun({ frames, ids }: PackedRun, start: number, end: number): PackedRun {
  return {
    frames: sliceFrames(parseFrames(frames), start, end).bytes,
    ids: ids.subarray(start * HASH_BYTES, end * HASH_BYTES),
  };
}

/** A copy of up to `count` transactions of consecutive runs, after the first `skip`. */
export function sliceRuns(runs: readonly PackedRun[], skip: number, count: number): PackedRun {
  const pieces: PackedRun[] = [];
  for (const run of runs) {
    const [start, end] = [Math.max(0, skip), Math.min(countOf(run), skip + count)];
    if (start < end) pieces.push(sliceRun(run, start, end));
    skip -= countOf(run);
  }
  return {
    frames: Buffer.concat(pieces.map(({ frames }) => frames)),
    ids: Buffer.concat(pieces.map(({ ids }) => ids)),
  };
}
