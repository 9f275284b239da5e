import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DamageError, syncDirectory, unlessMissing, writeFileDurably } from '@pawl/journal';
import type { MemberFile } from '../member/ports';

const FILE = 'CLUSTER';

export async function readMemberFile(path: string): Promise<MemberFile | null> {
  const text = await unlessMissing(readFile(join(path, FILE), 'utf8'));
  if (text === null) return null;
  const [, cluster, node] = /^(\S+) (\S+)\s*$/.exec(text) ?? [];
  if (cluster && node) return { cluster, node };
  throw new DamageError(
    `${join(path, FILE)} does not name a cluster and a node`,
    'Remove it, and start the node in its cluster',
  );
}

export function writeMemberFile(path: string, { cluster, node }: MemberFile): Promise<void> {
  return writeFileDurably(join(path, FILE), `${cluster} ${node}\n`);
}

export async function removeMemberFile(path: string): Promise<void> {
  await rm(join(path, FILE));
  await syncDirectory(path);
}
