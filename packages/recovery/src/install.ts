// A repair is prepared in a workspace, which one rename commits. Every move after that can be made again.
import { copyFile, mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Layout, syncDirectory, unlessMissing, writeFileDurably } from '@pawl/journal';

export const Workspace = {
  root: 'repair.tmp',
  /** Laid out as a data directory. */
  staged: 'new',
  /** Becomes the copy that is kept. */
  kept: 'old',
  plan: 'plan.json',
} as const;

export interface Installation<Report> {
  /** Paths in the data directory that go without a replacement. */
  readonly obsolete: readonly string[];
  readonly keepAs: string;
  readonly report: Report;
}

export async function commitRepair<Report>(path: string, plan: Installation<Report>): Promise<void> {
  const workspace = join(path, Workspace.root);
  await syncDirectory(join(workspace, Workspace.staged));
  await writeFileDurably(join(workspace, Workspace.plan), JSON.stringify(plan));
  await rename(workspace, join(path, Layout.repairing));
  await syncDirectory(path);
}

/** Puts a committed repair in place, and gives its report. Null if there is none. */
export async function finishRepair<Report>(path: string): Promise<Report | null> {
  const root = join(path, Layout.repairing);
  const text = await unlessMissing(readFile(join(root, Workspace.plan), 'utf8'));
  if (text === null) return null;
  const { obsolete, keepAs, report } = JSON.parse(text) as Installation<Report>;
  const [staged, kept] = [join(root, Workspace.staged), join(root, Workspace.kept)];

  const segments = (await unlessMissing(readdir(join(staged, Layout.archive)))) ?? [];
  const fresh = (await readdir(staged)).filter((name) => name !== Layout.archive);
  for (const name of obsolete) await move(join(path, name), join(kept, name));
  for (const name of [...fresh, ...segments.map((each) => join(Layout.archive, each))]) {
    if (!(await unlessMissing(stat(join(kept, name))))) await move(join(path, name), join(kept, name));
    await move(join(staged, name), join(path, name));
  }
  await move(kept, join(path, keepAs));
  await move(root, join(path, Workspace.root));
  await rm(join(path, Workspace.root), { recursive: true });
  return report;
}

/** Does nothing if `from` is gone. */
async function move(from: string, to: string): Promise<void> {
  if (!(await unlessMissing(stat(from)))) return;
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EXDEV') throw error;
    return moveAcrossDisks(from, to);
  });
  for (const directory of [dirname(dirname(to)), dirname(to), dirname(from)]) await syncDirectory(directory);
}

/** The archive may be a link to another disk. */
async function moveAcrossDisks(from: string, to: string): Promise<void> {
  await copyFile(from, `${to}.tmp`);
  await syncDirectory(`${to}.tmp`);
  await rename(`${to}.tmp`, to);
  await syncDirectory(dirname(to));
  await rm(from);
}
