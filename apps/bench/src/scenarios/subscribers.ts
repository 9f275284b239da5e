import { setTimeout as sleep } from 'node:timers/promises';
import { compareRates } from '../comparison';
import { BULK, measure, newBodies, using } from '../load';
import { startPawl } from '../pawl';
import type { Scenario } from '../scenario';
import { subscribe } from '../subscribe';

const QUIET_INTERVAL_MS = 200;

/** Bulk load on one chain, while a second gets a transaction now and then and streams it to subscribers. */
function bulkBeside(subscribers: number, seconds: number): Promise<number> {
  return using(startPawl({ config: { chains: { main: {}, quiet: {} } } }), async (pawl) => {
    const hangUp = new AbortController();
    const { signal } = hangUp;
    const heard = new Set<number>();
    const sockets = Array.from({ length: subscribers }, (_, i) =>
      subscribe(pawl.url, 'quiet').on(
        'data',
        (chunk: Buffer) => chunk.includes('event: txs') && heard.add(i),
      ),
    );
    const trickle = async (): Promise<void> => {
      const quiet = pawl.client('quiet');
      for (;;) await sleep(QUIET_INTERVAL_MS, null, { signal }).then(() => quiet.submitMany(newBodies(1)));
    };
    const background = Promise.allSettled([trickle()]);
    const { rate } = await measure(pawl, BULK, seconds).finally(() => hangUp.abort());
    await background;
    for (const socket of sockets) socket.destroy();
    if (heard.size !== subscribers)
      throw new Error(`Only ${heard.size} of ${subscribers} subscribers heard anything`);
    return rate;
  });
}

export const subscribers: Scenario = {
  name: 'subscribers',
  description: 'bulk throughput with 100 live subscribers on a second, quiet chain',
  run: ({ seconds, rounds }) =>
    compareRates(rounds, {
      'no subscribers': () => bulkBeside(0, seconds),
      '100 subscribers': () => bulkBeside(100, seconds),
    }),
};
