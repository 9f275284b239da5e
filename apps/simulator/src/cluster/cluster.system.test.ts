// These need only Node. They run with the system tests because they take minutes.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { buildPatched } from '../../../../test/support/patched-build';

jest.setTimeout(600_000);

const SEEDS = 300;

const node = (...args) =>
  promisify(execFile)(process.execPath, args, { maxBuffer: 1 << 26 }).then(
    (result) => ({ ...result, code: 0 }),
    (failure) => failure,
  );
const simulate = (program, flags) => node(program, '--cluster', ...flags.split(' '));
const hashesIn = ({ stdout }) => stdout.match(/^Seed \d+ has the trace hash \w+$/gm);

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

test.each([
  ['a write has no fence', SHARED_LOG, 'compare: fence, ', ''],
  ['a write that was fenced off is acknowledged', SHARED_LOG, 'if (succeeded) return true;', 'return true;'],
  ['a member that lacks the last commit wins', SHARED_LOG, ", this.holds('head', head)", ''],
  ['a member leads before it has caught up', MACHINE, "{ guard: 'behind', ...READ_AGAIN },", ''],
  ['the tail is trimmed while one member holds it', TAIL, 'const [, second]', 'const [second]'],
])('they catch a planted fault: %s', async (_, ...patch) => {
  const faulty = await buildPatched('apps/simulator/src/main.ts', [patch]);
  const { code, stdout } = await simulate(faulty, `--seeds ${SEEDS} --bail`);
  expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringMatching(/^Seed \d+ breaks "/m) });
});
