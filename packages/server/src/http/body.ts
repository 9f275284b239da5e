import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { MAX_TX_BYTES, PawlError } from '@pawl/protocol';
import type { Reservation } from '../backpressure/budget';
import { MIN_UPLOAD_BYTES_PER_MS, UPLOAD_GRACE_MS } from '../backpressure/limits';
import { BodyBuffer, type BodyLimit } from './body-buffer';
import type { Call } from './call';
import { quoted } from './problem';

export function maxTxBytesOf({ node, chainName }: Call): number {
  return node.config.chains[chainName]?.maxTxBytes ?? MAX_TX_BYTES;
}

/** The Content-Encoding in lower case. RFC 9110 asks that `x-gzip` be taken for `gzip`. */
export function codingOf(headers: IncomingHttpHeaders): string {
  const coding = headers['content-encoding']?.toLowerCase() || 'identity';
  return coding === 'x-gzip' ? 'gzip' : coding;
}

/** For a route that takes no Content-Encoding. Compressed bytes must not be mistaken for the content. */
export function readBody(response: ServerResponse, hold: Reservation, limit: BodyLimit): Promise<Buffer> {
  const coding = codingOf(response.req.headers);
  if (coding === 'identity') return readEncodedBody(response, hold, limit);
  const detail = `this route's body cannot have the Content-Encoding ${quoted(coding)}; only /txs/bulk takes gzip`;
  return Promise.reject(new PawlError('invalid', detail));
}

/**
 * Reads the body of the request that `response` answers, as it was sent. Room is taken from `hold` before it is
 * used: all at once for a declared length, and as it arrives for a chunked upload.
 */
export function readEncodedBody(
  response: ServerResponse,
  hold: Reservation,
  limit: BodyLimit,
): Promise<Buffer> {
  const request = response.req;
  const { expect, 'content-length': declared } = request.headers;

  return new Promise((resolve, reject) => {
    const began = performance.now();
    const body = new BodyBuffer(hold, limit);

    function onData(chunk: Buffer): void {
      try {
        body.append(chunk);
      } catch (error) {
        fail(error);
      }
    }

    function checkPace(): void {
      const { length } = body;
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
      resolve(body.finish());
    }

    function fail(error: unknown): void {
      stop();
      reject(error);
    }

    function onClose(): void {
      fail(new PawlError('invalid', 'the client hung up before the end of its request'));
    }

    body.makeRoom(Number(declared ?? 0));
    let timer = setTimeout(checkPace, UPLOAD_GRACE_MS);
    if (request.destroyed) return onClose();
    request.on('data', onData).on('end', onEnd).on('close', onClose);
    if (expect?.toLowerCase() === '100-continue') response.writeContinue();
  });
}
