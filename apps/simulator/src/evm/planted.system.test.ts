// The simulated EVM nodes are only of use if a monitor that trusts them fails a seed.
import { requireCaught, SIMULATOR_TIMEOUT_MS } from '../../../../test/support/simulator';

jest.setTimeout(SIMULATOR_TIMEOUT_MS);

const MONITOR = 'packages/actors/src/chain-monitor';

// Few seeds show these faults. Each search starts at one that did, and goes on from there if a change has moved it.
test.each([
  ['an answer in doubt is stored', 'log-answers.ts', 'if (answer.doubts.length === 0) return', 'return', 30],
  [
    'a block is taken by its number, whatever hash its child names',
    'heights.ts',
    'guesses.find((guess) => isParent(guess, child))',
    'guesses.find((guess) => guess.number === number - 1)',
    288,
  ],
])('the checker catches a planted fault: %s', (_, file, from, to, seed) =>
  requireCaught([`${MONITOR}/${file}`, from, to], seed, '--having followed'),
);
