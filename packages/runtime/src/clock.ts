/** Time as actors see it. A simulator passes its own. */
export interface Clock {
  /** Unix milliseconds. It may jump, in either direction. */
  now(): number;
  /** Milliseconds from any start, for measuring how long something takes. It never jumps. */
  monotonic(): number;
  setTimeout(callback: () => void, ms: number): unknown;
  clearTimeout(timer: unknown): void;
  /** Runs after the answers that are ready have gone out. Without it, a microtask stands in. */
  defer?(callback: () => void): void;
}

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  setTimeout: (callback, ms) => setTimeout(callback, Math.min(ms, MAX_TIMER_MS)),
  clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout),
  defer: (callback) => void setImmediate(callback),
};
