import type { ServerResponse } from 'node:http';
import { PawlError } from '@pawl/protocol';
import type { Reservation } from '../backpressure/budget';
import { MIN_UPLOAD_BYTES_PER_MS, UPLOAD_GRACE_MS } from '../backpressure/limits';
import { quoted } from './problem';

export interface BodyLimit {
  readonly bytes: number;
  /** The `detail` for a body above it. */
  readonly refusal: string;
}

/**
 * Reads the body of the request that `response` answers. Room is taken from `hold` before it is used: all at once
 * for a declared length, and as it arrives for a chunked upload.
 */
export function readBody(response: ServerResponse, hold: Reservation, limit: BodyLimit): Promise<Buffer> {
  const request = response.req;
  const { expect, 'content-length': declared, 'content-encoding': coding = 'identity' } = request.headers;

  return new Promise((resolve, reject) => {
    const began = performance.now();
    // One buffer, since a list of very small chunks would cost far more than is counted.
    let body = Buffer.alloc(0);
    let length = 0;

    function makeRoom(needed: number): void {
      if (needed > limit.bytes) throw new PawlError('too_large', limit.refusal);
      const size = Math.min(limit.bytes, Math.max(needed, 2 * body.length));
      hold.grow(size - body.length);
      const larger = Buffer.allocUnsafeSlow(size);
      body.copy(larger, 0, 0, length);
      body = larger;
    }

    function onData(chunk: Buffer): void {
      try {
        if (length + chunk.length > body.length) makeRoom(length + chunk.length);
        length += chunk.copy(body, length);
      } catch (error) {
        fail(error);
      }
    }

    function checkPace(): void {
      const leftMs = began + UPLOAD_GRACE_MS + length / MIN_UPLOAD_BYTES_PER_MS - performance.now();
      if (leftMs > 0) timer = setTimeout(checkPace, leftMs);
      else
        fail(new PawlError('overloaded', `the upload is too slow to keep its room: ${length} bytes so far`));
    }

    function stop(): void {
      clearTimeout(timer);
      request.off('data', onData).off('end', onEnd).off('close', onClose);
    }

    function onEnd(): void {
      stop();
      resolve(length === body.length ? body : Buffer.copyBytesFrom(body, 0, length));
    }

    function fail(error: unknown): void {
      stop();
      reject(error);
    }

    function onClose(): void {
      fail(new PawlError('invalid', 'the client hung up before the end of its request'));
    }

    if (coding.toLowerCase() !== 'identity')
      throw new PawlError('invalid', `a body cannot have the Content-Encoding ${quoted(coding)}`);
    makeRoom(Number(declared ?? 0));
    let timer = setTimeout(checkPace, UPLOAD_GRACE_MS);
    if (request.destroyed) return onClose();
    request.on('data', onData).on('end', onEnd).on('close', onClose);
    if (expect?.toLowerCase() === '100-continue') response.writeContinue();
  });
}
