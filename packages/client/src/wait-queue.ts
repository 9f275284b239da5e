import { BYTES_TYPE, DEFAULT_WAIT_MS, hasReached, PawlError, toFrames } from '@pawl/protocol';
import type { ItemError, SubmitResult, TxState, WaitLevel } from '@pawl/protocol';
import type { Call } from './requester';
import type { Session } from './session';
import { readResults } from './submit-queue';

const MAX_ASKED_TXS = 1000;
const MAX_ASKED_BYTES = 512 * 1024;
/** Execution mostly follows within moments. So a few waiters are first waited for together, briefly, in one request. */
const GLANCE = { txs: 64, mostWaiters: 256, timeoutMs: 20 };

export type Waited = SubmitResult & TxState;

export interface Wait {
  readonly index: number;
  readonly body: Uint8Array;
  readonly deadline: number;
  /** The caller watches its own signal. Here it only stops the asking. */
  readonly signal: AbortSignal | undefined;
}

interface Waiter extends Wait {
  readonly resolve: (state: Waited) => void;
  readonly reject: (error: unknown) => void;
}

/** The request that waits at the node for one transaction. */
interface Poll {
  readonly index: number;
  readonly deadline: number;
  readonly cancel: () => void;
}

/**
 * Waits for sequenced transactions to reach one level, on one connection and away from the submits. They reach it
 * in order, so only the first is waited for; then those behind it are asked about in bulk. Asking is submitting the
 * same bytes again, which needs no other token than submitting did.
 */
export class WaitQueue {
  readonly #session: Session;
  readonly #level: WaitLevel;
  readonly #waiters = new Set<Waiter>();
  #poll: Poll | null = null;
  /** How many to ask about at once. It follows how many were found done, which keeps wasted asking in proportion. */
  #window = MAX_ASKED_TXS;
  #draining = false;
  /** The last answer left some waiting. A glance would then only send their bodies once more. */
  #isBehind = false;

  constructor(session: Session, level: WaitLevel) {
    this.#session = session;
    this.#level = level;
  }

  push(wait: Wait): Promise<Waited> {
    return new Promise((resolve, reject) => {
      this.#waiters.add({ ...wait, resolve, reject });
      // An old duplicate, or a short timeout, must not wait for the poll to end.
      const poll = this.#poll;
      if (poll && (wait.index < poll.index || wait.deadline < poll.deadline)) poll.cancel();
      if (!this.#draining) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    this.#window = MAX_ASKED_TXS;
    this.#isBehind = false;
    while (this.#waiters.size > 0) {
      const now = performance.now();
      await this.#sweep(this.#inOrder().filter(({ deadline }) => deadline <= now));
      if (await this.#glance()) continue;
      if (await this.#pollFirst()) await this.#sweep(this.#inOrder());
    }
    this.#draining = false;
  }

  /** By index, after dropping those whose callers have gone. */
  #inOrder(): Waiter[] {
    for (const waiter of this.#waiters) if (waiter.signal?.aborted) this.#waiters.delete(waiter);
    return [...this.#waiters].sort((a, b) => a.index - b.index);
  }

  /** True if all that it asked about have executed. */
  async #glance(): Promise<boolean> {
    if (this.#level !== 'executed' || this.#isBehind || this.#waiters.size > GLANCE.mostWaiters) return false;
    const asked = fitting(this.#inOrder().slice(0, GLANCE.txs));
    if (asked.length < 2) return false;
    const timeoutMs = Math.min(GLANCE.timeoutMs, ...asked.map(({ deadline }) => timeLeftMs(deadline)));
    // As in a sweep, retrying is left to the next poll.
    await this.#ask(asked, timeoutMs, { signal: asked[0]?.signal, retryForMs: 0 }).catch(() => undefined);
    this.#isBehind = asked.some((waiter) => this.#waiters.has(waiter));
    return !this.#isBehind;
  }

  /** Waits until the first has reached the level, which gives true, or until any waiter's time is up. */
  async #pollFirst(): Promise<boolean> {
    const waiters = this.#inOrder();
    const [first] = waiters;
    if (!first) return false;
    const latest = performance.now() + DEFAULT_WAIT_MS;
    const deadline = waiters.reduce((soonest, waiter) => Math.min(soonest, waiter.deadline), latest);
    const timeoutMs = timeLeftMs(deadline);
    const hangUp = new AbortController();
    const cancel = (): void => hangUp.abort();
    if (timeoutMs > 0) this.#poll = { index: first.index, deadline, cancel };
    first.signal?.addEventListener('abort', cancel);
    try {
      const [result] = await this.#ask([first], timeoutMs, { signal: hangUp.signal });
      return result !== undefined && !('error' in result) && hasReached(result, this.#level);
    } catch (error) {
      if (hangUp.signal.aborted) return false;
      for (const { reject } of this.#waiters) reject(error);
      this.#waiters.clear();
      return false;
    } finally {
      first.signal?.removeEventListener('abort', cancel);
      this.#poll = null;
    }
  }

  /** Asks about these a window at a time, up to the first that must wait on. */
  async #sweep(waiters: readonly Waiter[]): Promise<void> {
    for (let done = 0; done < waiters.length;) {
      const asked = fitting(waiters.slice(done, done + this.#window));
      try {
        // Retrying is left to the next poll, which does so with one body, and fails the waiters if it must.
        await this.#ask(asked, 0, { signal: asked[0]?.signal, retryForMs: 0 });
      } catch {
        return this.#setWindow(asked.length / 2);
      }
      const open = asked.filter((waiter) => this.#waiters.has(waiter)).length;
      done += asked.length - open;
      this.#setWindow(done / 2);
      this.#isBehind = open > 0;
      if (this.#isBehind) return;
    }
  }

  #setWindow(count: number): void {
    this.#window = Math.min(Math.max(1, Math.ceil(count)), MAX_ASKED_TXS);
  }

  /** Settles and removes those that are done. */
  async #ask(
    waiters: readonly Waiter[],
    timeoutMs: number,
    { signal, retryForMs }: Pick<Call, 'signal' | 'retryForMs'>,
  ): Promise<readonly (Waited | ItemError)[]> {
    const { requester } = this.#session;
    const body = { type: BYTES_TYPE, bytes: toFrames(waiters.map((waiter) => waiter.body)).bytes };
    const call = {
      ...this.#session.call('submitMany', { wait: this.#level, timeoutMs }, signal),
      body,
      waitMs: timeoutMs,
      retryForMs,
    };
    const results = await requester.request(call, (reply) => readResults<Waited>(reply, waiters.length));
    for (const [i, waiter] of waiters.entries()) {
      const result = results[i] as Waited | ItemError;
      if ('error' in result) waiter.reject(new PawlError(result.error.code, result.error.detail));
      else if (hasReached(result, this.#level) || timeLeftMs(waiter.deadline) === 0) waiter.resolve(result);
      else continue;
      this.#waiters.delete(waiter);
    }
    return results as readonly (Waited | ItemError)[];
  }
}

/** How long to ask a node to wait, in one request. */
export function timeLeftMs(deadline: number): number {
  return Math.max(0, Math.min(DEFAULT_WAIT_MS, Math.ceil(deadline - performance.now())));
}

/** As many from the front as fit one request, and at least one. */
function fitting(waiters: readonly Waiter[]): Waiter[] {
  let bytes = 0;
  return waiters.filter(({ body }, i) => (bytes += body.length) <= MAX_ASKED_BYTES || i === 0);
}
