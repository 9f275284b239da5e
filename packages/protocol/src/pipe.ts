// A pipe is one long POST. Each frame of its body is a bulk request's frames, and gets one frame back: a placement.
import { allocate } from '@pawl/hash';
import { readUint32, writeUint32 } from './encoding';
import { PawlError } from './errors';
import { FRAME_HEADER_BYTES, toFrames } from './frames';

export const PIPE_TYPE = 'application/vnd.pawl.pipe.v1';

/** Above this, the cost of an HTTP request of its own no longer matters. */
export const MAX_PIPED_BYTES = 1024 * 1024;

/** Up to this size, a copy of a body costs less than a second write. */
const MAX_COPIED_BYTES = 4096;

interface HttpMessage {
  readonly socket: { cork(): void; uncork(): void } | null;
  write(bytes: Uint8Array): unknown;
}

/** Left alone, Node holds back a write to an HTTP message until every promise that is due has run. */
export function writeFrame(message: HttpMessage, body: Uint8Array): void {
  const { socket } = message;
  socket?.cork();
  if (body.length <= MAX_COPIED_BYTES) message.write(toFrames([body]).bytes);
  else {
    const header = allocate(FRAME_HEADER_BYTES);
    writeUint32(header, 0, body.length);
    message.write(header);
    message.write(body);
  }
  socket?.uncork();
}

/** Finds frames in bytes that arrive in pieces of any size. */
export class FrameSplitter {
  readonly #header = new Uint8Array(FRAME_HEADER_BYTES);
  #body: Uint8Array | null = null;
  #filled = 0;

  constructor(private readonly maxBytes: number) {}

  /** The size of the frame that has not all arrived, if there is one. */
  get heldBytes(): number {
    return this.#body?.length ?? 0;
  }

  /** The bodies that this piece completes. One that lies wholly within it is a view of it. */
  push(piece: Uint8Array): Uint8Array[] {
    const bodies: Uint8Array[] = [];
    for (let at = 0; at < piece.length;) {
      if (this.#body) {
        const taken = piece.subarray(at, at + this.#body.length - this.#filled);
        this.#body.set(taken, this.#filled);
        at += taken.length;
        if ((this.#filled += taken.length) < this.#body.length) break;
        bodies.push(this.#body);
        this.#body = null;
      } else {
        this.#header[this.#filled++] = piece[at++] as number;
        if (this.#filled < FRAME_HEADER_BYTES) continue;
        const length = this.#declaredLength();
        if (at + length > piece.length) this.#body = allocate(length);
        else bodies.push(piece.subarray(at, (at += length)));
      }
      this.#filled = 0;
    }
    return bodies;
  }

  #declaredLength(): number {
    const length = readUint32(this.#header, 0);
    if (length > this.maxBytes)
      throw new PawlError('too_large', `a frame in a pipe holds at most ${this.maxBytes} bytes`);
    return length;
  }
}
