import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { PLACEMENT_TYPE, toFrames } from '@pawl/protocol';
import { BULK, drive, newBodies, using } from '../load';
import { startPawl } from '../pawl';
import { mebibytes, perSecond, printTable, progress } from '../report';
import type { Scenario } from '../scenario';
import { subscribe } from '../subscribe';

const MINUTES = 10;
const STALLED_SUBSCRIBERS = 200;
/** The four callers of `bulk` leave the node idle now and then. */
const SATURATING = { ...BULK, callers: 32 };
/** Far more than the node admits, so that it is the node that refuses and not the generator. */
const MAX_IN_FLIGHT = 2000;

/** The status of the answer, or the code of the error. It never retries. */
function post(url: string, agent: Agent): Promise<string> {
  return new Promise((resolve) => {
    const headers = { 'content-type': 'application/octet-stream', accept: PLACEMENT_TYPE };
    request(`${url}/v1/chains/main/txs/bulk`, { method: 'POST', agent, headers }, (response) =>
      response.resume().on('end', () => resolve(String(response.statusCode))),
    )
      .on('error', (error: NodeJS.ErrnoException) => resolve(error.code ?? error.message))
      .end(toFrames(newBodies(BULK.txsPerCall)).bytes);
  });
}

export const overload: Scenario = {
  name: 'overload',
  description: `${MINUTES} minutes at twice the node's capacity, with ${STALLED_SUBSCRIBERS} stalled subscribers`,
  run: ({ seconds, scale }) =>
    using(startPawl(), async (pawl) => {
      const warmUp = await drive(pawl, SATURATING, { seconds });
      const capacity = await drive(pawl, SATURATING, { seconds });
      const subscribers = Array.from({ length: STALLED_SUBSCRIBERS }, (_, i) =>
        subscribe(pawl.url, 'main', i % 2 === 0).pause(),
      );
      const outcomes = new Map<string, number>();
      const count = (outcome: string): void => void outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
      for (const socket of subscribers) socket.on('error', () => count('subscriber cut off'));

      const agent = new Agent({ keepAlive: true, maxFreeSockets: MAX_IN_FLIGHT, timeout: 60_000 });
      const inFlight = new Set<Promise<unknown>>();
      const [began, duration] = [performance.now(), MINUTES * 60 * scale];
      const elapsed = (): number => (performance.now() - began) / 1000;
      let sent = 0;
      for (let tenth = 1; tenth <= 10; tenth++) {
        while (elapsed() < (duration * tenth) / 10) {
          // Open loop: requests leave on schedule, whether or not earlier ones were answered.
          const due = (2 * capacity.rate * elapsed()) / BULK.txsPerCall;
          for (; sent < due && inFlight.size < MAX_IN_FLIGHT; sent++) {
            const answer: Promise<unknown> = post(pawl.url, agent)
              .then(count)
              .then(() => inFlight.delete(answer));
            inFlight.add(answer);
          }
          await sleep(2);
        }
        progress(
          `${Math.round(elapsed())} s: ${JSON.stringify([...outcomes])}, peak ${mebibytes(pawl.usage().peakBytes)}`,
        );
      }
      const streams = Number(/^pawl_open_streams (\S+)/m.exec(await pawl.client().node.metrics())?.[1]);
      if (streams !== STALLED_SUBSCRIBERS)
        throw new Error(`${streams} subscribers stayed, of ${STALLED_SUBSCRIBERS}`);
      const batch = await pawl.client().batch('latest');
      const unbatched = (await pawl.client().info()).size - batch.end;
      await Promise.all(inFlight);
      agent.destroy();
      for (const socket of subscribers) socket.destroy();

      const accepted = (outcomes.get('200') ?? 0) * BULK.txsPerCall;
      const { size } = await pawl.client().info();
      if (size !== warmUp.txs + capacity.txs + accepted)
        throw new Error(`The chain has ${size} transactions, which is not what was acknowledged`);
      const answers = [...outcomes].map(([outcome, times]) => `${outcome}: ${times}`).join(', ');
      printTable(
        ['Capacity', 'Offered', 'Accepted', 'Answers', 'Unbatched at the end', 'Peak memory'],
        [
          [
            perSecond(capacity.rate),
            perSecond((sent * BULK.txsPerCall) / duration),
            perSecond(accepted / duration),
            answers,
            String(unbatched),
            mebibytes(pawl.usage().peakBytes),
          ],
        ],
      );
    }),
};
