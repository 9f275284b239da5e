const NOW = Promise.resolve();

/** As `queueMicrotask`, without the async resource that Node makes for each call of that. */
export function soon(callback: () => void): void {
  void NOW.then(callback);
}
