import { run } from '../../../test/support/run';
import { hashesIn, runSimulator, SIMULATOR_TIMEOUT_MS } from '../../../test/support/simulator';

jest.setTimeout(SIMULATOR_TIMEOUT_MS);

const SEEDS = 200;
/** Each of these once failed. They stay, though a change to the product may take a seed elsewhere. */
const ONCE_FAILED = [120, 217, 264, 634, 855, 906, 6143];
/** Few seeds reach these, so any change to the product could move them out of the range. */
const RARE =
  /^(nothing|full Merkle tile|run rehearsed|cross head fell with its source|blocked: (conflict|expired)|Post(Dropped|Repriced|Failed)|read of a \w+ segment)$/;

const simulate = (flags) => runSimulator('apps/simulator/dist/simulator.js', flags);

let batch;
beforeAll(async () => {
  await run('.', process.execPath, '--import', 'tsx', 'apps/simulator/bundle.ts');
  batch = await simulate(`--seeds ${SEEDS} --hashes`);
});

test(`the first ${SEEDS} seeds keep every promise`, () => {
  if (batch.code !== 0)
    throw new Error(batch.stdout.replace(/^Seed \d+ has the trace hash.*\n/gm, '') + batch.stderr);
  expect(batch.stdout).toContain(`${SEEDS} of ${SEEDS} seeds passed`);
});

test('they meet every fault, and reach every path that is not rare', () => {
  const missed = /^Never hit: (.*)$/m.exec(batch.stdout)[1].split(', ');
  expect(missed.filter((name) => !RARE.test(name))).toEqual([]);
});

test('a seed gives the same trace in another process, whichever seeds ran before it, and no two seeds do', async () => {
  const hashes = hashesIn(batch);
  expect(hashesIn(await simulate(`--from ${SEEDS - 9} --seeds 10 --hashes`))).toEqual(hashes.slice(-10));
  expect(new Set(hashes.map((line) => line.split(' ').at(-1))).size).toBe(SEEDS);
});

test.each(ONCE_FAILED)('seed %i passes', async (seed) => {
  expect((await simulate(`--from ${seed} --seeds 1`)).stdout).toContain('1 of 1 seeds passed');
});

test('a count that is not one is refused as wrong usage', async () => {
  expect(await simulate('--seeds 1e3')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('whole number'),
  });
});
