import { frameBody, isCount, PawlError, toFrames, toUtf8, txId, WAIT_LEVELS } from '@pawl/protocol';
import type { Frames, ItemError, SubmitResult, WaitLevel } from '@pawl/protocol';
import { unlessAborted } from './backoff';
import { deadlineFor, type Finality } from './finality';
import { HeldTxs, isHeld } from './held-txs';
import type { Patience } from './not-yet';
import type { WaitOptions } from './options';
import type { Session } from './session';
import { SubmitQueue } from './submit-queue';
import { WaitQueue, type Waited } from './wait-queue';

/** A string is sent as UTF-8. */
export type Body = string | Uint8Array;

/** First gets transactions their places, in call order. Only then does it wait, so a wait holds up no one. */
export class Submitter {
  readonly #session: Session;
  readonly #queue: SubmitQueue;
  readonly #held: HeldTxs;
  readonly #finality: Finality;
  readonly #waits = new Map<WaitLevel, WaitQueue>();

  constructor(session: Session, finality: Finality) {
    this.#finality = finality;
    this.#session = session;
    this.#queue = new SubmitQueue(session);
    this.#held = new HeldTxs(session);
  }

  /** Throws, rather than rejects, if the arguments are wrong. */
  submit(bodies: readonly Body[], options: WaitOptions): Promise<(SubmitResult | ItemError)[]> {
    checkWait(options);
    // Framing copies the bodies, so the caller may reuse its buffers at once.
    const frames = toFrames(bodies.map(toBytes));
    const { wait, signal } = options;
    const placing = this.#queue
      .push(frames, signal)
      .then((results) => (results.some(isHeld) ? this.#outlastHolds(frames, results, signal) : results));
    return wait ? placing.then((results) => this.#wait(frames, results, wait, options)) : placing;
  }

  #outlastHolds(
    frames: Frames,
    results: readonly (SubmitResult | ItemError)[],
    signal: AbortSignal | undefined,
  ): Promise<(SubmitResult | ItemError)[]> {
    signal?.throwIfAborted();
    const outcomes = results.map(async (result, i) =>
      isHeld(result) ? this.#held.outcome(txId(frameBody(frames, i)), signal) : result,
    );
    return unlessAborted(Promise.all(outcomes), signal);
  }

  #wait(
    frames: Frames,
    results: readonly (SubmitResult | ItemError)[],
    level: WaitLevel,
    { timeoutMs = Infinity, signal }: WaitOptions,
  ): Promise<(Waited | ItemError)[]> {
    signal?.throwIfAborted();
    const deadline = performance.now() + timeoutMs;
    const queue = this.#waits.get(level) ?? new WaitQueue(this.#session, level);
    this.#waits.set(level, queue);
    const waits = results.map(async (result, i) => {
      if ('error' in result) return result;
      const { index, duplicate } = result;
      return { ...(await queue.push({ index, body: frameBody(frames, i), deadline, signal })), duplicate };
    });
    const waited = Promise.all(waits);
    if (!this.#session.policy) return unlessAborted(waited, signal);
    const confirm = (states: (Waited | ItemError)[]): Promise<(Waited | ItemError)[]> =>
      this.#confirm(frames, states, { deadline: deadlineFor(level, deadline), signal });
    return unlessAborted(waited.then(confirm), signal);
  }

  async #confirm(
    frames: Frames,
    states: readonly (Waited | ItemError)[],
    patience: Patience,
  ): Promise<(Waited | ItemError)[]> {
    const confirmed: (Waited | ItemError)[] = [];
    for (const [i, state] of states.entries())
      confirmed.push(
        'error' in state ? state : await this.#finality.confirm(txId(frameBody(frames, i)), state, patience),
      );
    return confirmed;
  }
}

/** Before anything is sent: a mistake here must not leave a transaction sequenced and its call failed. */
export function checkWait({ wait, timeoutMs }: WaitOptions): void {
  if (wait !== undefined && !WAIT_LEVELS.includes(wait))
    throw new PawlError('invalid', `wait must be one of ${WAIT_LEVELS.join(', ')}, not ${wait}`);
  if (timeoutMs !== undefined && !isCount(Math.ceil(timeoutMs)))
    throw new PawlError('invalid', `timeoutMs must be a number from 0, not ${timeoutMs}`);
}

function toBytes(body: Body): Uint8Array {
  if (typeof body === 'string') return toUtf8(body);
  if (ArrayBuffer.isView(body) && body.BYTES_PER_ELEMENT === 1) return body;
  throw new PawlError('invalid', 'a transaction is a string or a Uint8Array; JSON.stringify an object first');
}
