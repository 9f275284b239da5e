import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { EvidenceStore } from '@pawl/actors';
import { Layout, rootMessage, syncDirectory, unlessMissing, writeFileDurably } from '@pawl/journal';
import { ConfigError, sha256Hex, type Evidence } from '@pawl/protocol';

/** A file is named by what it holds, so finding the same again adds none, and finding more replaces none. */
export function evidenceFiles(data: string, chain: string): EvidenceStore {
  const directory = join(data, Layout.evidence);
  return {
    async save(evidence) {
      const { exhibit } = evidence;
      const file = join(
        directory,
        `${chain}.${exhibit.kind}.${sha256Hex(JSON.stringify(exhibit)).slice(0, 8)}.json`,
      );
      await mkdir(directory, { recursive: true });
      await syncDirectory(data);
      await writeFileDurably(file, `${JSON.stringify(evidence)}\n`);
      return file;
    },
    async list() {
      const names = (await unlessMissing(readdir(directory))) ?? [];
      const files = names.filter((name) => name.startsWith(`${chain}.`) && name.endsWith('.json'));
      return Promise.all(files.sort().map((name) => read(join(directory, name))));
    },
  };
}

async function read(file: string): Promise<{ file: string; evidence: Evidence }> {
  try {
    return { file, evidence: JSON.parse(await readFile(file, 'utf8')) as Evidence };
  } catch (error) {
    throw new ConfigError(`${file} cannot be read as evidence: ${rootMessage(error)}. Move it away.`);
  }
}
