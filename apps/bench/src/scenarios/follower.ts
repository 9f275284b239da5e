import { BULK, drive, using, WARM_UP_SECONDS } from '../load';
import { startPawl } from '../pawl';
import { interleave, median, perSecond, printTable, times } from '../report';
import type { Scenario } from '../scenario';

export const follower: Scenario = {
  name: 'follower',
  description: 'a verifying follower that catches up from index 0, against the bulk writes that it reads',
  async run({ seconds, rounds }) {
    const [runs = []] = await interleave(rounds, [null], () =>
      using(startPawl(), async (pawl) => {
        const warmUp = await drive(pawl, BULK, { seconds: WARM_UP_SECONDS });
        const written = await drive(pawl, BULK, { seconds });
        const began = performance.now();
        let next = 0;
        for await (const { index } of pawl.client().follow({ from: 0, to: warmUp.txs + written.txs })) {
          if (index !== next++) throw new Error(`The follower got index ${index} out of turn`);
        }
        return { write: written.rate, read: (next * 1000) / (performance.now() - began) };
      }),
    );
    const [write, read] = [median(runs.map((run) => run.write)), median(runs.map((run) => run.read))];
    printTable(
      ['Bulk writes', 'Verifying follower', 'Ratio'],
      [[perSecond(write), perSecond(read), times(read / write)]],
    );
  },
};
