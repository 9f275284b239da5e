import { compareBuilds } from '../comparison';
import { drive, LONE, using, WARM_UP_SECONDS } from '../load';
import type { Pawl } from '../pawl';
import { removeDirectory } from '../processes';
import { mebibytes, millis, perSecond, times } from '../report';
import type { Scenario } from '../scenario';
import { KEYS, openAccounts, rateOf, restart, untilQuiet, verifyBalances } from '../transfers';

/** The default cache holds 1,340,000 of these keys. */
const MANY_KEYS = 4 * 1_340_000;

async function latencyOf(pawl: Pawl, seconds: number): Promise<{ p50Ms: number; txs: number }> {
  const chain = pawl.client();
  const target = {
    callers: async () => [([body]: readonly Buffer[]) => chain.submit(body ?? '', { wait: 'executed' })],
    catchUp: pawl.catchUp,
  };
  const warmUp = await drive(target, LONE, { seconds: WARM_UP_SECONDS });
  const { p50Ms, txs } = await drive(target, LONE, { seconds });
  return { p50Ms, txs: warmUp.txs + txs };
}

const ROWS = {
  warm: ['Warm', perSecond],
  cold: ['Just after a restart', perSecond],
  coldShare: ['As a share of warm', times],
  large: ['With four times the state that the cache holds', perSecond],
  largeShare: ['As a share of warm', times],
  latency: ["One caller's median wait for `executed`", millis],
  peakBytes: ['Memory of all processes, warm', mebibytes],
} as const;

export const execute: Scenario = {
  name: 'execute',
  description: 'an app that reads two keys and writes two, over a million keys, from submit to sealed block',
  async run(settings) {
    const scaled = (count: number): number => Math.ceil(count * settings.scale);
    // The other build may be the older, so it writes the data.
    const few = await openAccounts(scaled(KEYS), settings.against);
    const many = await openAccounts(scaled(MANY_KEYS), settings.against);
    const txs = { cold: scaled(100_000), warm: scaled(300_000) };

    await compareBuilds(settings, ROWS, async (program) => {
      const fitting = await using(restart(few, program), async (pawl) => {
        const cold = await rateOf(pawl, txs.cold);
        await untilQuiet(pawl);
        const warm = await rateOf(pawl, txs.warm);
        const { peakBytes } = pawl.usage();
        await untilQuiet(pawl);
        const lone = await latencyOf(pawl, settings.seconds);
        await verifyBalances(pawl, few, txs.cold + txs.warm + lone.txs);
        return { cold, warm, peakBytes, latency: lone.p50Ms };
      });
      const large = await using(restart(many, program), async (pawl) => {
        // The same steps as for the warm rate, so that only the size of the state differs.
        await rateOf(pawl, txs.cold);
        await untilQuiet(pawl);
        const rate = await rateOf(pawl, txs.warm);
        await verifyBalances(pawl, many, txs.cold + txs.warm);
        return rate;
      });
      return { ...fitting, large, coldShare: fitting.cold / fitting.warm, largeShare: large / fitting.warm };
    });
    for (const { directory } of [few, many]) removeDirectory(directory);
  },
};
