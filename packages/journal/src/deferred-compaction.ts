import type { KeyRange, Store } from './store';

/** A store is busy in a period in which it takes this much. */
const BUSY = { bytes: 4 * 1024 * 1024, periodMs: 2000 };
/** A compaction waits for no more writes than this, which bounds the room that deleted data holds. */
const MAX_WAIT_BYTES = 2 * 1024 * 1024 * 1024;

/**
 * Puts off `compact` while the store is busy. RocksDB then compacts often by itself, which frees much of the same
 * room, and each compaction on top of those would write all that is recent once more.
 */
export function deferringCompaction(store: Store): Store {
  const deferred = new Map<string, KeyRange>();
  const written = { inPeriod: 0, inLastPeriod: 0, whileWaiting: 0 };
  let catchingUp: Promise<void> | null = null;
  let lastInLine: Promise<unknown> = Promise.resolve();
  let isClosing = false;
  const isBusy = (): boolean => Math.max(written.inPeriod, written.inLastPeriod) >= BUSY.bytes;

  /** Each compaction takes one of the few threads that commits need too, so they run one at a time. */
  function compactInTurn(range: KeyRange): Promise<void> {
    const running = lastInLine.then(() => (isClosing ? undefined : store.compact(range)));
    lastInLine = running.catch(() => undefined);
    return running;
  }

  async function catchUp(): Promise<void> {
    if (isBusy() && written.whileWaiting < MAX_WAIT_BYTES) return;
    for (const [start, range] of [...deferred]) {
      await compactInTurn(range);
      if (deferred.get(start) === range) deferred.delete(start);
    }
    written.whileWaiting = 0;
  }

  const timer = setInterval(() => {
    [written.inLastPeriod, written.inPeriod] = [written.inPeriod, 0];
    // After a failure the next period tries again. If that was damage, RocksDB refuses the next write with it.
    catchingUp ??= catchUp()
      .catch(() => undefined)
      .finally(() => (catchingUp = null));
  }, BUSY.periodMs).unref();

  return {
    ...store,
    commit(writes, options) {
      const bytes = writes.reduce((sum, write) => sum + (write.kind === 'put' ? write.value.length : 0), 0);
      written.inPeriod += bytes;
      if (deferred.size > 0) written.whileWaiting += bytes;
      return store.commit(writes, options);
    },
    async compact(range) {
      // A stream's range always has the same start, and only grows.
      if (isBusy()) deferred.set(Buffer.from(range.start).toString('hex'), range);
      else await compactInTurn(range);
    },
    async close() {
      clearInterval(timer);
      isClosing = true;
      await catchingUp;
      await store.close();
    },
  };
}
