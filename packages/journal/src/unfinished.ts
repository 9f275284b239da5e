// What a crash may leave at the end of RocksDB's logs. docs/recovery.md has the rule as a table.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { DamageError } from './errors';
import { nameWithTime, syncDirectory, truncateDurably, writeFileDurably } from './files';
import { findHarm, type Harm } from './harmed-logs';
import { Layout } from './layout';

/** So many `bytes` were taken off the end of `file`, and are in `copy`. */
export interface Cut {
  readonly file: string;
  readonly bytes: number;
  readonly copy: string;
}

/**
 * The files whose last record is not whole. Only the high-water mark can tell if that record was acknowledged.
 * It throws for harm that no crash can have done.
 */
export async function findUnfinished(data: string): Promise<Harm[]> {
  const store = join(data, Layout.store);
  const harms = await findHarm(store);
  const damage = harms.find(({ isFollowed }) => isFollowed);
  if (!damage) return harms;
  const { name, wholeBytes, records } = damage;
  throw new DamageError(`${join(store, name)} is damaged at byte ${wholeBytes}, and later ${records} follow`);
}

/** Each copy is durable before its file is shortened, so a crash in between only makes a second copy. */
export async function cutOff(data: string, files: readonly Harm[]): Promise<Cut[]> {
  const cuts: Cut[] = [];
  const kept = join(data, nameWithTime(Layout.unfinished));
  for (const { name, content, wholeBytes } of files) {
    const [file, copy] = [join(data, Layout.store, name), join(kept, `${name}.from-${wholeBytes}`)];
    await mkdir(kept, { recursive: true });
    await writeFileDurably(copy, content.subarray(wholeBytes));
    await syncDirectory(data);
    await truncateDurably(file, wholeBytes);
    cuts.push({ file, bytes: content.length - wholeBytes, copy });
  }
  return cuts;
}
