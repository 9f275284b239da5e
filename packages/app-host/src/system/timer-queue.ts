import { resultsWithQueue, setupWithQueue, type AppPort, type StateStorage } from '@pawl/actors';
import { reasonOf } from '../engine/reason';

type Writer = Pick<AppPort, 'setUp' | 'execute'>;

/** Adds to all that an app writes what its timers change in their queue. */
export function withTimerQueue(app: Writer, storage: StateStorage): Writer {
  return {
    setUp: async (setup, block) => setupWithQueue(await app.setUp(setup, block), storage),
    async execute(run) {
      const { results, stop } = await app.execute(run);
      try {
        return { results: await resultsWithQueue(results, run.setupWrites, storage), stop };
      } catch (fault) {
        return { results: new Uint8Array(), stop: { kind: 'stalled', detail: reasonOf(fault) } };
      }
    },
  };
}
