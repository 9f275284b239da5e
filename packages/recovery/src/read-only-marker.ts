import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Layout, syncDirectory, unlessMissing, writeFileDurably } from '@pawl/journal';

/** For a directory whose journal may be behind what its key has signed, so that no node signs on from there. */
export function setReadOnly(path: string, reason: string): Promise<void> {
  return writeFileDurably(join(path, Layout.readOnly), `${reason}\n`);
}

/** Null if the directory has no such marker. */
export async function readOnlyReason(path: string): Promise<string | null> {
  return (await unlessMissing(readFile(join(path, Layout.readOnly), 'utf8')))?.trim() ?? null;
}

export async function clearReadOnly(path: string): Promise<void> {
  await rm(join(path, Layout.readOnly));
  await syncDirectory(path);
}
