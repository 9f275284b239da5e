import { PawlError } from '@pawl/protocol';
import type { Reservation } from '../backpressure/budget';

export interface BodyLimit {
  readonly bytes: number;
  /** The `detail` for a body above it. */
  readonly refusal: string;
}

/**
 * Collects a body, and takes room from `hold` before it uses any. It is one buffer, since a list of very small
 * chunks would cost far more than is counted.
 */
export class BodyBuffer {
  length = 0;
  private buffer = Buffer.alloc(0);

  constructor(
    private readonly hold: Reservation,
    private readonly limit: BodyLimit,
  ) {}

  /** Throws `too_large` or `overloaded` if it cannot grow to this size. */
  makeRoom(needed: number): void {
    const { buffer, limit } = this;
    if (needed > limit.bytes) throw new PawlError('too_large', limit.refusal);
    const size = Math.min(limit.bytes, Math.max(needed, 2 * buffer.length));
    this.hold.grow(size - buffer.length);
    this.buffer = Buffer.allocUnsafeSlow(size);
    buffer.copy(this.buffer, 0, 0, this.length);
  }

  append(chunk: Buffer): void {
    if (this.length + chunk.length > this.buffer.length) this.makeRoom(this.length + chunk.length);
    this.length += chunk.copy(this.buffer, this.length);
  }

  finish(): Buffer {
    const { buffer, length } = this;
    return length === buffer.length ? buffer : Buffer.copyBytesFrom(buffer, 0, length);
  }
}
