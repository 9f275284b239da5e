import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from './run';

/** The commit of the last release, and the format that it writes. */
export const LAST_RELEASE = { commit: '15d1bb6', format: 1 };

/** Builds the last release from git history, with its own dependencies, and gives its directory. The build is kept. */
export async function buildLastRelease(): Promise<string> {
  const directory = join(tmpdir(), `pawl-release-${LAST_RELEASE.commit}`);
  const done = join(directory, 'built');
  if (existsSync(done)) return directory;
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory);
  await run(
    join(__dirname, '../..'),
    'git',
    'archive',
    '--output',
    join(directory, 'source.tar'),
    LAST_RELEASE.commit,
  );
  await run(directory, 'tar', '--extract', '--file', 'source.tar');
  await run(directory, 'npm', 'ci', '--prefer-offline', '--no-audit', '--no-fund');
  writeFileSync(done, '');
  return directory;
}
