// These need only Node. They run with the system tests because they take minutes.
import { buildPatched } from '../../../../test/support/patched-build';
import {
  hashesIn,
  requireCaught,
  runSimulator,
  SIMULATOR_TIMEOUT_MS,
} from '../../../../test/support/simulator';

jest.setTimeout(SIMULATOR_TIMEOUT_MS);

const SEEDS = 100;

const simulate = (program, flags) => runSimulator(program, `--cluster ${flags}`);

test(`the first ${SEEDS} seeds keep every promise, meet every fault, reach every path, and repeat exactly`, async () => {
  const simulator = await buildPatched('apps/simulator/src/main.ts', []);
  const batch = await simulate(simulator, `--seeds ${SEEDS} --hashes`);
  if (batch.code !== 0)
    throw new Error(batch.stdout.replace(/^Seed \d+ has the trace hash.*\n/gm, '') + batch.stderr);
  expect(batch.stdout).toContain(`${SEEDS} of ${SEEDS} seeds passed`);
  expect(batch.stdout).toContain('Never hit: nothing');
  expect(hashesIn(await simulate(simulator, `--from ${SEEDS - 9} --seeds 10 --hashes`))).toEqual(
    hashesIn(batch).slice(-10),
  );
});

const SHARED_LOG = 'packages/cluster/src/log/shared-log.ts';
const MACHINE = 'packages/cluster/src/member/machine.ts';
const TAIL = 'packages/cluster/src/member/tail.ts';

// Each ends with the seed at which its search starts.
test.each([
  ['a write has no fence', SHARED_LOG, 'compare: fence, ', '', 23],
  [
    'a write that was fenced off is acknowledged',
    SHARED_LOG,
    'if (succeeded) return true;',
    'return true;',
    16,
  ],
  ['a member that lacks the last commit wins', SHARED_LOG, ", this.holds('head', head)", '', 1],
  ['a member leads before it has caught up', MACHINE, "{ guard: 'behind', ...READ_AGAIN },", '', 23],
  ['the tail is trimmed while one member holds it', TAIL, 'const [, second]', 'const [second]', 185],
])('they catch a planted fault: %s', (_, file, from, to, seed) =>
  requireCaught([file, from, to], seed, '--cluster'),
);
