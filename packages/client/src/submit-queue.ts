import {
  BYTES_TYPE,
  decodePlacement,
  FRAME_HEADER_BYTES,
  frameCount,
  frameLength,
  MAX_REQUEST_BYTES,
  MAX_REQUEST_TXS,
  MAX_TX_BYTES,
  PawlError,
  PLACEMENT_TYPE,
  resultsOf,
  sliceFrames,
} from '@pawl/protocol';
import type { Frames, ItemError, SubmitResult } from '@pawl/protocol';
import { isPassing } from './backoff';
import { readJson } from './replies';
import type { Session } from './session';
import { joinBytes, type Reply } from './transport/transport';

/** Beyond this, a caller that never awaits is told to slow down. */
export const MAX_QUEUED_BYTES = 256 * 1024 * 1024;

type Result = SubmitResult | ItemError;

interface Submission {
  readonly frames: Frames;
  /** One for each frame that was answered, so its length is where the next request starts. */
  readonly results: Result[];
  resolve: (results: Result[]) => void;
  reject: (error: unknown) => void;
  abandoned: boolean;
}

/** The frames of one submission that go into one request. */
interface Part {
  readonly submission: Submission;
  readonly count: number;
  readonly bytes: Uint8Array;
}

/** Merges submissions into requests. One request is in flight at a time, which is what keeps call order. */
export class SubmitQueue {
  readonly #session: Session;
  #queue: Submission[] = [];
  #queuedBytes = 0;
  #requestBytes = MAX_REQUEST_BYTES;
  #inFlight: readonly Part[] = [];
  #cancel = new AbortController();
  #draining = false;

  constructor(session: Session) {
    this.#session = session;
  }

  push(frames: Frames, signal: AbortSignal | undefined): Promise<Result[]> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (frameCount(frames) === 0) return resolve([]);
      if (this.#queuedBytes > MAX_QUEUED_BYTES)
        throw new PawlError(
          'overloaded',
          `over ${MAX_QUEUED_BYTES} bytes wait to be sent; await some submits`,
        );
      const submission: Submission = { frames, results: [], resolve, reject, abandoned: false };
      if (signal) this.#heed(signal, submission);
      this.#queue.push(submission);
      this.#queuedBytes += frames.bytes.length;
      if (!this.#draining) void this.#drain();
    });
  }

  #heed(signal: AbortSignal, submission: Submission): void {
    const { resolve, reject } = submission;
    const abort = (): void => this.#abandon(submission, signal.reason);
    signal.addEventListener('abort', abort);
    submission.resolve = (results) => (signal.removeEventListener('abort', abort), resolve(results));
    submission.reject = (error) => (signal.removeEventListener('abort', abort), reject(error));
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#queue.length > 0) {
      // Callers that the last answer woke get to join this request.
      await new Promise<void>((resolve) => (globalThis.setImmediate ?? queueMicrotask)(resolve));
      this.#inFlight = takeParts(this.#queue, this.#requestBytes);
      try {
        if (this.#inFlight.length > 0) await this.#send(this.#inFlight);
      } catch (error) {
        if (!this.#cancel.signal.aborted) this.#failAll(error);
      }
      if (this.#cancel.signal.aborted) this.#cancel = new AbortController();
      this.#inFlight = [];
      this.#removeFinished();
    }
    this.#draining = false;
  }

  async #send(parts: readonly Part[]): Promise<void> {
    const bytes = joinBytes(parts.map((part) => part.bytes));
    const count = parts.reduce((sum, part) => sum + part.count, 0);
    let results: readonly Result[];
    try {
      results = await this.#post(bytes, count);
    } catch (error) {
      if (!(error instanceof PawlError && error.code === 'too_large')) throw error;
      // A proxy on the way may take less than a node does.
      if (count > 1) return void (this.#requestBytes = Math.ceil(bytes.length / 2));
      results = [{ error: { code: error.code, detail: error.detail } }];
    }
    let at = 0;
    for (const { submission, count } of parts)
      for (const end = at + count; at < end; at++) submission.results.push(results[at] as Result);
  }

  async #post(bytes: Uint8Array, count: number): Promise<readonly Result[]> {
    if (count === 1 && bytes.length > MAX_REQUEST_BYTES)
      throw new PawlError('too_large', `no chain takes a transaction of more than ${MAX_TX_BYTES} bytes`);
    const { requester } = this.#session;
    const body = { type: BYTES_TYPE, bytes };
    const call = {
      ...this.#session.call('submitMany', {}, this.#cancel.signal),
      body,
      accept: PLACEMENT_TYPE,
    };
    let heldUp: { readonly error: PawlError; readonly results: readonly Result[] } | undefined;
    try {
      return await requester.request(call, async (reply) => {
        const results = await readResults(reply, count);
        const error = passingRefusal(results);
        if (!error) return results;
        heldUp = { error, results };
        throw error;
      });
    } catch (error) {
      if (heldUp && heldUp.error === error) return heldUp.results;
      throw error;
    }
  }

  #abandon(submission: Submission, reason: unknown): void {
    submission.abandoned = true;
    submission.reject(reason);
    const parts = this.#inFlight;
    if (parts.length > 0 && parts.every((part) => part.submission.abandoned)) this.#cancel.abort();
  }

  /** What waits behind a failed request fails too, or it would overtake what was called before it. */
  #failAll(error: unknown): void {
    for (const submission of this.#queue.splice(0)) submission.reject(error);
    this.#queuedBytes = 0;
  }

  #removeFinished(): void {
    const open = this.#queue.findIndex(
      ({ abandoned, frames, results }) => !abandoned && results.length < frameCount(frames),
    );
    for (const { frames, results, resolve } of this.#queue.splice(0, open < 0 ? Infinity : open)) {
      this.#queuedBytes -= frames.bytes.length;
      resolve(results);
    }
  }
}

/** As much from the front of the queue as fits a request, and at least one frame. */
function takeParts(queue: readonly Submission[], maxBytes: number): Part[] {
  const parts: Part[] = [];
  let txs = 0;
  let bytes = 0;
  for (const submission of queue) {
    if (submission.abandoned) continue;
    const { frames } = submission;
    const start = submission.results.length;
    let end = start;
    for (; end < frameCount(frames) && txs < MAX_REQUEST_TXS; end++, txs++) {
      bytes += FRAME_HEADER_BYTES + frameLength(frames, end);
      if (bytes > maxBytes && txs > 0) break;
    }
    if (end > start)
      parts.push({
        submission,
        count: end - start,
        bytes: sliceFrames(frames, start, end).bytes,
      });
    if (end < frameCount(frames)) break;
  }
  return parts;
}

export async function readResults<T = SubmitResult>(
  reply: Reply,
  count: number,
): Promise<readonly (T | Result)[]> {
  const results = reply.header('content-type')?.startsWith(PLACEMENT_TYPE)
    ? resultsOf(decodePlacement(await reply.bytes()))
    : (await readJson<{ results?: readonly T[] }>(reply)).results;
  if (results?.length !== count)
    throw new PawlError(
      'invalid',
      `the node gave ${results?.length ?? 'no'} results for ${count} transactions`,
    );
  return results;
}

/** A reason to send the whole request again: it was held up, and nothing in it was placed. */
function passingRefusal(results: readonly Result[]): PawlError | undefined {
  if (results.some((result) => 'duplicate' in result && !result.duplicate)) return undefined;
  const held = results.find(
    (result): result is ItemError => 'error' in result && isPassing(result.error.code),
  );
  return held && new PawlError(held.error.code, held.error.detail);
}
