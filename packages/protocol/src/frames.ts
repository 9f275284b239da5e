import { allocate } from '@pawl/hash';
import { readUint32, writeUint32 } from './encoding';
import { PawlError } from './errors';

export const FRAME_HEADER_BYTES = 4;

/** Many bodies in one buffer, each behind its length as 4 big-endian bytes. */
export interface Frames {
  /** Exactly the frames, with nothing before or after. */
  readonly bytes: Uint8Array;
  /** Where each frame's length starts, and then `bytes.length`. */
  readonly starts: Uint32Array;
}

/** Finds the frames without copying them. An empty body is well framed; refusing it is the caller's job. */
export function parseFrames(bytes: Uint8Array, maxCount = Infinity): Frames {
  const starts = [0];
  for (let at = 0; at < bytes.length; starts.push(at)) {
    const position = starts.length - 1;
    if (position >= maxCount)
      throw new PawlError('too_large', `a request holds at most ${maxCount} transactions`);
    const left = bytes.length - at - FRAME_HEADER_BYTES;
    if (left < 0)
      throw new PawlError('invalid', `frame ${position} at byte ${at} ends inside its 4-byte length`);
    const length = readUint32(bytes, at);
    if (length > left)
      throw new PawlError(
        'invalid',
        `frame ${position} at byte ${at} declares ${length} bytes, but only ${left} follow`,
      );
    at += FRAME_HEADER_BYTES + length;
  }
  return { bytes, starts: new Uint32Array(starts) };
}

export function toFrames(bodies: readonly Uint8Array[]): Frames {
  const starts = new Uint32Array(bodies.length + 1);
  let total = 0;
  for (let i = 0; i < bodies.length; i++)
    starts[i + 1] = total += FRAME_HEADER_BYTES + (bodies[i] as Uint8Array).length;
  const bytes = allocate(total);
  for (let i = 0; i < bodies.length; i++) {
    const body = bodies[i] as Uint8Array;
    const at = starts[i] as number;
    writeUint32(bytes, at, body.length);
    bytes.set(body, at + FRAME_HEADER_BYTES);
  }
  return { bytes, starts };
}

export function frameCount(frames: Frames): number {
  return frames.starts.length - 1;
}

/** The length of a body, without making a view of it. */
export function frameLength(frames: Frames, position: number): number {
  return startOf(frames, position + 1) - startOf(frames, position) - FRAME_HEADER_BYTES;
}

/** A view, not a copy. */
export function frameBody(frames: Frames, position: number): Uint8Array {
  const { buffer, byteOffset } = frames.bytes;
  const at = byteOffset + startOf(frames, position) + FRAME_HEADER_BYTES;
  return new Uint8Array(buffer, at, frameLength(frames, position));
}

/** A view of the frames from `start` up to, and without, `end`. */
export function sliceFrames(frames: Frames, start: number, end: number): Frames {
  if (start === 0 && end === frameCount(frames)) return frames;
  const base = startOf(frames, start);
  return {
    bytes: frames.bytes.subarray(base, startOf(frames, end)),
    starts: frames.starts.subarray(start, end + 1).map((at) => at - base),
  };
}

function startOf({ starts }: Frames, position: number): number {
  const at = starts[position];
  if (at === undefined) throw new RangeError(`position ${position} is outside ${starts.length - 1} frames`);
  return at;
}
