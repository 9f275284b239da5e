import { JSON_TYPE, toUtf8, type ItemError, type SubmitResult } from '@pawl/protocol';
import { sleep } from './backoff';
import type { Session } from './session';
import { readResults } from './submit-queue';

const MAX_ASKED_IDS = 5000;
const PAUSE_MS = { first: 4, last: 100 };

type Result = SubmitResult | ItemError;

interface Waiter {
  readonly id: string;
  /** The caller watches its own signal. Here it only stops the asking. */
  readonly signal: AbortSignal | undefined;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Learns what becomes of transactions that a mempool holds. It asks about them all together, and away from the
 * submits, so that they delay nobody, least of all the caller who would fill their gap.
 */
export class HeldTxs {
  readonly #session: Session;
  readonly #waiters = new Set<Waiter>();
  #pauseMs = PAUSE_MS.first;
  #asking = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Resolves with its index, or with `not_yet` if it is dropped. */
  outcome(id: string, signal: AbortSignal | undefined): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiters.add({ id, signal, resolve, reject });
      this.#pauseMs = PAUSE_MS.first;
      if (!this.#asking) void this.#askUntilDone();
    });
  }

  async #askUntilDone(): Promise<void> {
    this.#asking = true;
    while (this.#waiters.size > 0) {
      await sleep(this.#pauseMs, undefined);
      this.#pauseMs = Math.min(2 * this.#pauseMs, PAUSE_MS.last);
      for (const waiter of this.#waiters) if (waiter.signal?.aborted) this.#waiters.delete(waiter);
      const all = [...this.#waiters];
      for (let at = 0; at < all.length; at += MAX_ASKED_IDS)
        await this.#ask(all.slice(at, at + MAX_ASKED_IDS));
    }
    this.#asking = false;
  }

  async #ask(waiters: readonly Waiter[]): Promise<void> {
    const body = { type: JSON_TYPE, bytes: toUtf8(JSON.stringify({ ids: waiters.map(({ id }) => id) })) };
    const call = { ...this.#session.call('findHeld', {}, undefined), body };
    try {
      const results = await this.#session.requester.request(call, (reply) =>
        readResults(reply, waiters.length),
      );
      for (const [at, waiter] of waiters.entries()) {
        const result = results[at] as Result;
        if (!isHeld(result) && this.#waiters.delete(waiter)) waiter.resolve(result);
      }
    } catch (error) {
      for (const waiter of waiters) if (this.#waiters.delete(waiter)) waiter.reject(error);
    }
  }
}

export const isHeld = (result: Result): boolean => 'error' in result && result.error.code === 'held';
