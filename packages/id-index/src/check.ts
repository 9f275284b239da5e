import { DamageError, under, type Reader } from '@pawl/journal';
import { ID_WORDS, wordsOf } from './id-table';
import { ENTRY_WORDS, pageCount, pageOf, storedTo, tableKey, tableSize, type Manifest } from './shape';
import type { IdSource } from './source';
import { damaged, readManifest, readTables, type StoredTable } from './stored';

const STEP_IDS = 65_536;

/** What is wrong with a chain's stored id index, or null if it would find every id that it claims to hold. */
export async function checkIdIndex(reader: Reader, source: IdSource, chain: string): Promise<string | null> {
  try {
    const manifest = await readManifest(reader, chain);
    if (!manifest) return null;
    if (storedTo(manifest) > source.size(chain)) throw damaged(chain, 'is ahead of the journal');
    for (const table of await readTables(reader, chain, manifest)) {
      if (
        (await sumOfPages(reader, chain, manifest, table)) !==
        (await sumOfIds(reader, source, chain, manifest, table))
      ) {
        throw damaged(
          chain,
          `differs from the journal, from index ${table.number * tableSize(manifest, table.level)} on`,
        );
      }
    }
    return null;
  } catch (error) {
    if (error instanceof DamageError) return error.problem;
    throw error;
  }
}

/** Pages are in another order than the chain, so the two are compared by a sum that ignores order. */
function fold(sum: number, words: Int32Array, at: number, position: number): number {
  let mixed = position;
  for (let i = 0; i < ID_WORDS; i++)
    mixed = Math.imul(mixed ^ (mixed >>> 15) ^ (words[at + i] as number), 0x9e3779b1);
  return (sum + mixed) | 0;
}

async function sumOfIds(
  reader: Reader,
  source: IdSource,
  chain: string,
  manifest: Manifest,
  table: StoredTable,
): Promise<number> {
  const size = tableSize(manifest, table.level);
  let sum = 0;
  for (let position = 0; position < size;) {
    const start = table.number * size + position;
    const words = wordsOf(await source.read(reader, chain, start, start + Math.min(size, STEP_IDS)));
    for (let at = 0; at < words.length; at += ID_WORDS) sum = fold(sum, words, at, position++);
  }
  return sum;
}

async function sumOfPages(
  reader: Reader,
  chain: string,
  manifest: Manifest,
  table: StoredTable,
): Promise<number> {
  const pages = pageCount(manifest, table.level);
  let [sum, page] = [0, 0];
  for await (const { key, value } of reader.scan(under(tableKey(chain, table, 'page')), { readAhead: 256 })) {
    if (!key.equals(tableKey(chain, table, 'page', page))) break;
    const words = wordsOf(value);
    for (let at = 0; at < words.length; at += ENTRY_WORDS) {
      const findable = pageOf(manifest.salt, pages, words, at) === page && table.filter.mayHold(words, at);
      if (!findable) throw damaged(chain, 'holds an id where it would not be found');
      sum = fold(sum, words, at, words[at + ID_WORDS] as number);
    }
    page++;
  }
  if (page !== pages) throw damaged(chain, 'lacks a page');
  return sum;
}
