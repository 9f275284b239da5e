import { compareRates } from '../comparison';
import { measure, SHAPES, using } from '../load';
import { CLI, startPawl } from '../pawl';
import type { Scenario } from '../scenario';

export const builds: Scenario = {
  name: 'builds',
  description: 'the three shapes, against the build that --against names, or else against itself',
  async run({ seconds, rounds, against = CLI }) {
    const compare = (load: string, rate: (program: string) => Promise<number>): Promise<void> =>
      compareRates(rounds, {
        [`${load}, other build`]: () => rate(against),
        [`${load}, this build`]: () => rate(CLI),
      });
    for (const shape of SHAPES)
      await compare(shape.name, (program) =>
        using(startPawl({ program }), async (pawl) => (await measure(pawl, shape, seconds)).rate),
      );
  },
};
