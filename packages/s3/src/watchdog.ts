/** Ends one request when its caller gives up, or when it has made no progress for too long. */
export class Watchdog {
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private readonly follow = (): void => this.abort(this.caller.reason);

  constructor(
    private readonly caller: AbortSignal,
    silenceMs: number,
  ) {
    caller.throwIfAborted();
    caller.addEventListener('abort', this.follow);
    this.timer = setTimeout(() => this.abort(new Error(`no answer within ${silenceMs / 1000} s`)), silenceMs);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  noteProgress(): void {
    this.timer.refresh();
  }

  abort(reason: unknown): void {
    this.controller.abort(reason);
  }

  /** Rejects with the reason for an abort. The SDK hides that, and takes no signal while it looks for credentials. */
  guard<T>(step: Promise<T>): Promise<T> {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      const onAbort = (): void => reject(signal.reason as Error);
      if (signal.aborted) onAbort();
      signal.addEventListener('abort', onAbort);
      step.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
    });
  }

  stop(): void {
    clearTimeout(this.timer);
    this.caller.removeEventListener('abort', this.follow);
  }
}
