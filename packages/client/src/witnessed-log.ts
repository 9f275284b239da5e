import { PawlError } from '@pawl/protocol';
import { sleep, unlessAborted } from './backoff';
import type { SignedLog } from './logs';
import type { Patience } from './not-yet';
import { readCheckpoint, type SignedCheckpoint } from './proofs';
import type { Session } from './session';

const FIRST_PAUSE_MS = 20;
const MAX_PAUSE_MS = 250;
/** A shorter wait for witnesses is normal, so `onRetry` does not hear of it. */
const QUIET_LOOKS = 10;

interface Look {
  readonly signal: AbortSignal | undefined;
  readonly done: Promise<void>;
}

/** The newest checkpoint of one log that meets the session's policy. All who wait for a newer one share their requests. */
export class WitnessedLog {
  readonly #session: Session;
  readonly #log: SignedLog;
  #newest: SignedCheckpoint | undefined;
  #look: Look | undefined;
  /** When the last request that was answered began. */
  #lookedAt = -Infinity;
  #fruitlessLooks = 0;

  constructor(session: Session, log: SignedLog) {
    this.#session = session;
    this.#log = log;
  }

  /** Waits for a checkpoint of at least this size. It fails with `not_yet` if a request made after the deadline finds none. */
  async covering(size: number, { deadline, signal }: Patience): Promise<SignedCheckpoint> {
    for (;;) {
      signal?.throwIfAborted();
      if (this.#newest && this.#newest.size >= size) return this.#newest;
      if (this.#lookedAt >= deadline) throw this.#notYet(size);
      const look = (this.#look ??= {
        signal,
        done: this.#lookFor(size, signal).finally(() => (this.#look = undefined)),
      });
      await unlessAborted(look.done, signal).catch((error: unknown) => {
        // If the caller who began this request has gone, one of the others begins the next.
        if (!look.signal?.aborted) throw error;
      });
    }
  }

  async #lookFor(size: number, signal: AbortSignal | undefined): Promise<void> {
    const pauseMs = Math.min(MAX_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.#fruitlessLooks);
    const leftMs = Math.ceil(this.#lookedAt + pauseMs - performance.now());
    if (leftMs > 0 && this.#fruitlessLooks < QUIET_LOOKS) await sleep(leftMs, signal);
    else if (leftMs > 0) await this.#session.requester.pause(this.#notYet(size), leftMs, signal);

    const startedAt = performance.now();
    const found = await readCheckpoint(this.#session, this.#log, { signal }).catch((error: unknown) => {
      if (!(error instanceof PawlError) || error.code !== 'not_yet') throw error;
    });
    this.#lookedAt = startedAt;
    this.#fruitlessLooks++;
    if (!found || found.size <= (this.#newest?.size ?? -1)) return;
    this.#newest = found;
    this.#fruitlessLooks = 0;
  }

  #notYet(size: number): PawlError {
    return new PawlError('not_yet', `no witnessed checkpoint covers ${this.#log.entry} ${size - 1} yet`);
  }
}
