// The simulator runs as a bundle in a process of its own: Jest's sandbox is several times slower.
import { execFile } from 'node:child_process';
import { buildPatched, type Patch } from './patched-build';
import type { Finished } from './process';

/** Other tests may leave the simulator no CPU time until they have all ended. */
export const SIMULATOR_TIMEOUT_MS = 30 * 60_000;

/** Each seed leaves much short-lived garbage, which a larger young generation collects less often. */
const YOUNG_GENERATION = ['--min-semi-space-size=64', '--max-semi-space-size=64'];

/** V8 would spend a third of a short run's CPU time on optimizing. Later versions of Node do not have the flag. */
const OPTIMIZE_LATE = process.versions.node.startsWith('20.') ? ['--interrupt-budget=1000000'] : [];

/** Runs a bundle of the simulator at the lowest priority, so that it does not delay tests that use the real clock. */
export function runSimulator(bundle: string, flags: string): Promise<Finished> {
  const args = [
    '-n',
    '19',
    process.execPath,
    ...YOUNG_GENERATION,
    ...OPTIMIZE_LATE,
    bundle,
    ...flags.split(' '),
  ];
  return new Promise((resolve) => {
    const child = execFile('nice', args, { maxBuffer: 1 << 26 }, (error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr: stderr || (error?.message ?? '') }),
    );
  });
}

export function hashesIn({ stdout }: Finished): string[] | null {
  return stdout.match(/^Seed \d+ has the trace hash \w+$/gm);
}

/**
 * Requires that some seed fails with this fault planted. The search starts at a seed that once did. A change to the simulated
 * world gives each seed another story, which only makes the search longer, and the note then names the seed to start at.
 */
export async function requireCaught(patch: Patch, from: number, flags = ''): Promise<void> {
  const faulty = await buildPatched('apps/simulator/src/main.ts', [patch]);
  const { code, stdout } = await runSimulator(faulty, `--from ${from} --seeds 600 --bail ${flags}`.trim());
  const broken = /^Seed (\d+) breaks "/m;
  expect(stdout).toMatch(broken);
  expect(code).toBe(1);
  const seed = Number(broken.exec(stdout)?.[1]);
  if (seed !== from)
    process.stdout.write(`To save time, start at seed ${seed}: ${expect.getState().currentTestName}\n`);
}
