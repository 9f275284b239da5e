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
    const heard = Array<number>(subscribers).fill(0);
    // As `follow` subscribes.
    const sockets = heard.map((_, i) =>
      subscribe(pawl.url, 'quiet', true).on('data', (chunk: Buffer) => {
        for (const [, next] of chunk.toString().matchAll(/^id: (\d+)\n/gm)) heard[i] = Number(next);
      }),
    );
    const trickle = async (): Promise<void> => {
      const quiet = pawl.client('quiet');
      for (;;) await sleep(QUIET_INTERVAL_MS, null, { signal }).then(() => quiet.submitMany(newBodies(1)));
    };
    const background = Promise.allSettled([trickle()]);
    const { rate } = await measure(pawl, BULK, seconds).finally(() => hangUp.abort());
    await background;
    const { size } = await pawl.client('quiet').info();
    await sleep(QUIET_INTERVAL_MS);
    for (const socket of sockets) socket.destroy();
    const behind = heard.filter((next) => next !== size).length;
    if (behind > 0) throw new Error(`${behind} of ${subscribers} subscribers did not keep up`);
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
