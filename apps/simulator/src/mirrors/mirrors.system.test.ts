// These need only Node. They run with the system tests because they take a minute.
import { buildPatched } from '../../../../test/support/patched-build';
import { hashesIn, runSimulator, SIMULATOR_TIMEOUT_MS } from '../../../../test/support/simulator';

jest.setTimeout(SIMULATOR_TIMEOUT_MS);

/** The shortest range near the start that has every story. */
const [FROM, SEEDS] = [10, 34];

const simulate = (program, flags) => runSimulator(program, `--mirrors ${flags}`);

test(`${SEEDS} seeds keep every promise, meet every fault, reach every path, and repeat exactly`, async () => {
  const simulator = await buildPatched('apps/simulator/src/main.ts', []);
  const batch = await simulate(simulator, `--from ${FROM} --seeds ${SEEDS} --hashes`);
  if (batch.code !== 0)
    throw new Error(batch.stdout.replace(/^Seed \d+ has the trace hash.*\n/gm, '') + batch.stderr);
  expect(batch.stdout).toContain(`${SEEDS} of ${SEEDS} seeds passed`);
  expect(batch.stdout).toContain('Never hit: nothing');
  expect(hashesIn(await simulate(simulator, `--from ${FROM + SEEDS - 2} --seeds 2 --hashes`))).toEqual(
    hashesIn(batch).slice(-2),
  );
});

const ACTORS = 'packages/actors/src';

// Each starts at a seed whose story can show the fault.
test.each([
  [
    'a mirror cosigns what it has not checked',
    'Finalized means held and checked',
    1,
    [
      `${ACTORS}/mirror/gates.ts`,
      'const isHeld =',
      "if (!mirroring.halted) return 'checked';\nconst isHeld =",
    ],
  ],
  [
    'a mirror believes any timeout',
    'A cheat is caught',
    34,
    [
      `${ACTORS}/rerun/lone-trial.ts`,
      "mayBeCutShort = excuse === 'accept'",
      "mayBeCutShort = code === 'timeout'",
    ],
  ],
  [
    'a mirror believes no timeout that it does not get',
    'The honest are not accused',
    1,
    [`${ACTORS}/rerun/lone-trial.ts`, 'const PLAUSIBLE_SHARE = 0.1;', 'const PLAUSIBLE_SHARE = 1;'],
  ],
])('they catch a planted fault: %s', async (_, rule, from, patch) => {
  const faulty = await buildPatched('apps/simulator/src/main.ts', [patch]);
  const { code, stdout } = await simulate(faulty, `--from ${from} --seeds ${SEEDS} --bail`);
  expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining(`breaks "${rule}"`) });
});
