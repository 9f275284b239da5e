// The simulated EVM nodes are only of use if a monitor that trusts them fails a seed.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { buildPatched } from '../../../../test/support/patched-build';

jest.setTimeout(600_000);

const MONITOR = 'packages/actors/src/chain-monitor';

test.each([
  ['an answer in doubt is stored', 'log-answers.ts', 'if (answer.doubts.length === 0) return', 'return'],
  [
    'a block is taken by its number, whatever hash its child names',
    'heights.ts',
    'guesses.find((guess) => isParent(guess, child))',
    'guesses.find((guess) => guess.number === number - 1)',
  ],
])('the checker catches a planted fault: %s', async (_, file, from, to) => {
  const faulty = await buildPatched('apps/simulator/src/main.ts', [[`${MONITOR}/${file}`, from, to]]);
  const run = promisify(execFile)(process.execPath, [faulty, '--seeds', '300', '--bail']);
  await expect(run).rejects.toMatchObject({ code: 1, stdout: expect.stringMatching(/^Seed \d+ breaks "/m) });
});
