// The simulator runs as a bundle in a process of its own: Jest's sandbox is several times slower.
import { execFile } from 'node:child_process';
import type { Finished } from './process';

/** Other tests may leave the simulator no CPU time until they have all ended. */
export const SIMULATOR_TIMEOUT_MS = 30 * 60_000;

/** Each seed leaves much short-lived garbage, which a larger young generation collects less often. */
const YOUNG_GENERATION = ['--min-semi-space-size=64', '--max-semi-space-size=64'];

/** Runs a bundle of the simulator at the lowest priority, so that it does not delay tests that use the real clock. */
export function runSimulator(bundle: string, flags: string): Promise<Finished> {
  const args = ['-n', '19', process.execPath, ...YOUNG_GENERATION, bundle, ...flags.split(' ')];
  return new Promise((resolve) => {
    const child = execFile('nice', args, { maxBuffer: 1 << 26 }, (error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr: stderr || (error?.message ?? '') }),
    );
  });
}

export function hashesIn({ stdout }: Finished): string[] | null {
  return stdout.match(/^Seed \d+ has the trace hash \w+$/gm);
}
