import { compareRates } from '../comparison';
import { measure, SHAPES, using } from '../load';
import { CLI, startPawl } from '../pawl';
import type { Scenario } from '../scenario';
import { measureExecution } from './execute';

export const builds: Scenario = {
  name: 'builds',
  description: 'the three shapes and execute, against the build that --against names, or else against itself',
  async run({ seconds, rounds, scale, against = CLI }) {
    const compare = (load: string, rate: (program: string) => Promise<number>): Promise<void> =>
      compareRates(rounds, {
        [`${load}, other build`]: () => rate(against),
        [`${load}, this build`]: () => rate(CLI),
      });
    for (const shape of SHAPES)
      await compare(shape.name, (program) =>
        using(startPawl({ program }), async (pawl) => (await measure(pawl, shape, seconds)).rate),
      );
    await compare('execute', async (program) => (await measureExecution(scale, program)).warm);
  },
};
