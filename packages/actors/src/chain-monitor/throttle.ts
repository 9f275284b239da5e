import { EvmError, type EvmReader } from './evm-reader';
import { sleep, type Timers } from './sleep';

const MAX_OPEN_CALLS = 16;
/** Without `Retry-After`, a pause is half as long as the provider has been refusing, within these bounds. */
const PAUSE_MS = { min: 100, max: 10_000 };
const MAX_RETRY_AFTER_MS = 3_600_000;
/** A call that a limit would hold up for longer fails, so that status shows the limit. */
const PATIENCE_MS = 5000;

/**
 * Keeps the calls to one provider within its rate limit. When the provider refuses a call as one too many, all calls
 * pause, and that call is the first to go again. As in TCP, each pause halves the number of calls that may be open
 * at once, and answers slowly raise it.
 */
export class Throttle {
  private width = MAX_OPEN_CALLS;
  private open = 0;
  /** Those who wait to open a call. The callers bound it, since each awaits its answer. */
  private readonly queue: (() => void)[] = [];
  private pause: { readonly until: number; readonly cause: EvmError } | null = null;
  /** When the provider began to refuse, if it has answered no call since. */
  private limitedSince: number | null = null;

  constructor(private readonly clock: Timers) {}

  async run<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let refusedAt: number | null = null; ;) {
      await this.takeTurn(refusedAt !== null);
      try {
        await this.sitOutPause(refusedAt, signal);
        if (this.open > this.width) continue; // The pause left room for fewer calls.
        const { pause } = this;
        const outcome = await call().then((answer) => ({ answer }), limitOf);
        // What was sent before a pause began says nothing about the time after it.
        const isNews = pause === this.pause;
        if (!(outcome instanceof EvmError)) {
          if (isNews) this.speedUp();
          return outcome.answer;
        }
        if (isNews) this.width = Math.max(1, Math.floor(this.width / 2));
        refusedAt ??= this.clock.monotonic();
        this.pauseFor(outcome);
      } finally {
        this.open--;
        // A call that goes again takes its turn before the microtask runs.
        queueMicrotask(() => this.admit());
      }
    }
  }

  private takeTurn(isRepeat: boolean): Promise<void> {
    return new Promise((resolve) => {
      if (isRepeat) this.queue.unshift(resolve);
      else this.queue.push(resolve);
      this.admit();
    });
  }

  private admit(): void {
    while (this.open + 1 <= this.width && this.queue.length > 0) {
      this.open++;
      this.queue.shift()?.();
    }
  }

  private async sitOutPause(refusedAt: number | null, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    for (let now; this.pause && (now = this.clock.monotonic()) < this.pause.until;) {
      if (this.pause.until - (refusedAt ?? now) > PATIENCE_MS) throw this.pause.cause;
      await sleep(this.clock, this.pause.until - now, signal);
    }
  }

  private speedUp(): void {
    this.limitedSince = null;
    this.width = Math.min(MAX_OPEN_CALLS, this.width + 1 / this.width);
  }

  private pauseFor(cause: EvmError): void {
    const now = this.clock.monotonic();
    this.limitedSince ??= now;
    const ms = cause.retryAfterMs ?? Math.min((now - this.limitedSince) / 2, PAUSE_MS.max);
    const until = now + Math.min(Math.max(ms, PAUSE_MS.min), MAX_RETRY_AFTER_MS);
    if (!this.pause || until > this.pause.until) this.pause = { until, cause };
  }
}

function limitOf(error: unknown): EvmError {
  if (error instanceof EvmError && error.kind === 'limited') return error;
  throw error;
}

export function throttled(evm: EvmReader, clock: Timers): EvmReader {
  const throttle = new Throttle(clock);
  return {
    chainId: (signal) => throttle.run(() => evm.chainId(signal), signal),
    header: (at, signal) => throttle.run(() => evm.header(at, signal), signal),
    headerByHash: (hash, signal) => throttle.run(() => evm.headerByHash(hash, signal), signal),
    receipts: (hash, signal) => throttle.run(() => evm.receipts(hash, signal), signal),
    receipt: (hash, signal) => throttle.run(() => evm.receipt(hash, signal), signal),
    logs: (hash, signal) => throttle.run(() => evm.logs(hash, signal), signal),
  };
}
