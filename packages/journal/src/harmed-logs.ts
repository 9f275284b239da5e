// RocksDB is never shown a log past its first harm. It takes some damage for the end of the log, and drops the
// commits behind it in silence. On some garbage it loops for ever.
import { mkdir, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DamageError } from './errors';
import { unlessMissing } from './files';
import { examineLog } from './rocks-files/log-end';
import { openRocksStore } from './rocks-store';
import type { Store } from './store';

/** A write-ahead log or MANIFEST, of which only the first `wholeBytes` may be read. */
export interface Harm {
  readonly name: string;
  readonly records: 'commits' | 'edits';
  readonly content: Buffer;
  readonly wholeBytes: number;
  /** A later record was begun, so the harmed one had been synced. */
  readonly isFollowed: boolean;
}

export async function findHarm(store: string): Promise<Harm[]> {
  const names = (await unlessMissing(readdir(store))) ?? [];
  const current = (await unlessMissing(readFile(join(store, 'CURRENT'), 'utf8')))?.trim();
  const logs = names.filter((name) => /^\d+\.log$/.test(name)).sort((a, b) => parseInt(a) - parseInt(b));
  const manifests = names.filter((name) => name === current && name.startsWith('MANIFEST-'));
  return [...(await harmIn(store, logs, 'commits')), ...(await harmIn(store, manifests, 'edits'))];
}

/** The files are one sequence of records. An empty one proves nothing: RocksDB may begin it before a sync. */
async function harmIn(store: string, names: readonly string[], records: Harm['records']): Promise<Harm[]> {
  const harms: Harm[] = [];
  for (const name of names) {
    const content = await readFile(join(store, name));
    if (content.length === 0) continue;
    const { wholeBytes, rest } =
      harms.length > 0 ? { wholeBytes: 0, rest: 'damage' } : examineLog(content, records);
    if (rest !== 'nothing') harms.push({ name, records, content, wholeBytes, isFollowed: rest === 'damage' });
  }
  return harms.map((harm) => (harms.length > 1 ? { ...harm, isFollowed: true } : harm));
}

/**
 * Opens a store to read, as far as its files are whole, and changes none of them. If there is harm, that takes a
 * directory of links and shortened copies, `preview`, which goes when the store is closed.
 */
export async function openWholePart(path: string, harms: readonly Harm[], preview: string): Promise<Store> {
  if (harms.length === 0) return openRocksStore(path, 'read');
  const remove = (): Promise<void> => rm(preview, { recursive: true, force: true });
  try {
    await remove();
    await mkdir(preview, { mode: 0o700 });
    for (const name of await readdir(path)) {
      const harm = harms.find((each) => each.name === name);
      if (harm) await writeFile(join(preview, name), harm.content.subarray(0, harm.wholeBytes));
      else await symlink(join(path, name), join(preview, name));
    }
    const store = await openRocksStore(preview, 'read');
    return { ...store, close: () => store.close().finally(remove) };
  } catch (error) {
    await remove();
    if (!(error instanceof DamageError)) throw error;
    const names = harms.map(({ name }) => name).join(' and ');
    throw new DamageError(`The end of ${names} is damaged, and ${error.problem.replaceAll(preview, path)}`);
  }
}
