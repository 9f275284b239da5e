import { BYTES_TYPE, DEFAULT_WAIT_MS, hasReached, PawlError, toFrames } from '@pawl/protocol';
import type { ItemError, SubmitResult, TxState, WaitLevel } from '@pawl/protocol';
import type { Session } from './session';
import { readResults } from './submit-queue';

const MAX_ASKED_TXS = 1000;
const MAX_ASKED_BYTES = 512 * 1024;

export type Waited = SubmitResult & TxState;

interface Waiter {
  readonly body: Uint8Array;
  readonly deadline: number;
  readonly signal: AbortSignal | undefined;
  readonly resolve: (state: Waited) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Waits for sequenced transactions to reach one level, on one connection and away from the submits. They reach it
 * in order, so only the oldest is waited for; then the others are asked about in bulk. Asking is submitting the
 * same bytes again, which needs no other token than submitting did.
 */
export class WaitQueue {
  readonly #session: Session;
  readonly #level: WaitLevel;
  readonly #onIdle: () => void;
  #waiters: Waiter[] = [];

  constructor(session: Session, level: WaitLevel, onIdle: () => void) {
    this.#session = session;
    this.#level = level;
    this.#onIdle = onIdle;
  }

  /** The caller watches its own signal. Here it only stops the asking. */
  push(body: Uint8Array, deadline: number, signal: AbortSignal | undefined): Promise<Waited> {
    return new Promise((resolve, reject) => {
      if (this.#waiters.push({ body, deadline, signal, resolve, reject }) === 1) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    let block = true;
    for (let oldest = this.#waiters[0]; oldest; oldest = this.#waiters[0]) {
      const asked: readonly Waiter[] = block ? [oldest] : front(this.#waiters);
      const timeoutMs = block ? timeLeftMs(oldest.deadline) : 0;
      let waiting: readonly Waiter[] = [];
      try {
        waiting = await this.#ask(asked, timeoutMs, oldest.signal);
      } catch (error) {
        if (oldest.signal?.aborted) waiting = asked;
        else for (const waiter of this.#waiters.splice(0)) waiter.reject(error);
      }
      this.#waiters = [...waiting, ...this.#waiters.slice(asked.length)].filter((w) => !w.signal?.aborted);
      block = !block && waiting.length > 0;
    }
    this.#onIdle();
  }

  /** Settles those that are done, and gives the rest. */
  async #ask(
    waiters: readonly Waiter[],
    timeoutMs: number,
    signal: AbortSignal | undefined,
  ): Promise<Waiter[]> {
    const { requester } = this.#session;
    const body = { type: BYTES_TYPE, bytes: toFrames(waiters.map((waiter) => waiter.body)).bytes };
    const call = {
      ...this.#session.call('submitMany', { wait: this.#level, timeoutMs }, signal),
      body,
      waitMs: timeoutMs,
    };
    const results = await requester.request(call, (reply) => readResults<Waited>(reply, waiters.length));
    return waiters.filter(({ deadline, resolve, reject }, i) => {
      const result = results[i] as Waited | ItemError;
      if ('error' in result) reject(new PawlError(result.error.code, result.error.detail));
      else if (hasReached(result, this.#level) || timeLeftMs(deadline) === 0) resolve(result);
      else return true;
      return false;
    });
  }
}

/** How long to ask a node to wait, in one request. */
export function timeLeftMs(deadline: number): number {
  return Math.max(0, Math.min(DEFAULT_WAIT_MS, Math.ceil(deadline - performance.now())));
}

function front(waiters: readonly Waiter[]): Waiter[] {
  let bytes = 0;
  return waiters
    .slice(0, MAX_ASKED_TXS)
    .filter(({ body }, i) => (bytes += body.length) <= MAX_ASKED_BYTES || i === 0);
}
