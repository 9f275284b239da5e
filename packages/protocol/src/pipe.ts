// A pipe is one long POST. Each frame of its body is a bulk request's frames, and gets one frame back: a placement.
import { viewOf } from './encoding';
import { PawlError } from './errors';
import { FRAME_HEADER_BYTES } from './frames';

export const PIPE_TYPE = 'application/vnd.pawl.pipe.v1';

/** Above this, the cost of an HTTP request of its own no longer matters. */
export const MAX_PIPED_BYTES = 64 * 1024;

/** Finds frames in bytes that arrive in pieces of any size. */
export class FrameSplitter {
  readonly #header = new Uint8Array(FRAME_HEADER_BYTES);
  #body: Uint8Array | null = null;
  #filled = 0;

  constructor(private readonly maxBytes: number) {}

  /** The bodies that this piece completes. */
  push(piece: Uint8Array): Uint8Array[] {
    const bodies: Uint8Array[] = [];
    for (let at = 0; at < piece.length || this.#body?.length === 0;) {
      const target = this.#body ?? this.#header;
      const taken = piece.subarray(at, at + target.length - this.#filled);
      target.set(taken, this.#filled);
      at += taken.length;
      this.#filled += taken.length;
      if (this.#filled < target.length) break;
      if (this.#body) bodies.push(this.#body);
      this.#body = this.#body ? null : this.#allocate();
      this.#filled = 0;
    }
    return bodies;
  }

  #allocate(): Uint8Array {
    const length = viewOf(this.#header).getUint32(0);
    if (length > this.maxBytes)
      throw new PawlError('too_large', `a frame in a pipe holds at most ${this.maxBytes} bytes`);
    return new Uint8Array(length);
  }
}
