import { DamageError, under, type Reader } from '@pawl/journal';
import { IdFilter } from './id-filter';
import { ID_WORDS, sameId, wordsOf } from './id-table';
import { ENTRY_WORDS, filterBytes, liveTables, manifestKey, pageCount } from './shape';
import { pageOf, tableKey, tableSize, type Manifest, type TableId } from './shape';

/** Bounds the memory of one look-up. */
const MAX_PAGES_AT_ONCE = 1024;

/** Format 1 gave every table's filter this shape. */
const FORMAT_1_FILTER = { bitsPerId: 10, pieceWords: 64 * 1024 };

/** A table in the store. Only its filter is in memory. */
export interface StoredTable extends TableId {
  readonly filter: IdFilter;
}

export function damaged(chain: string, problem: string): DamageError {
  return new DamageError(`The id index of "${chain}" ${problem}`, 'Run `pawl replay --rebuild`');
}

export async function readManifest(reader: Reader, chain: string): Promise<Manifest | null> {
  const [value] = await reader.getMany([manifestKey(chain)]);
  return value ? (JSON.parse(value.toString()) as Manifest) : null;
}

export async function readTables(reader: Reader, chain: string, manifest: Manifest): Promise<StoredTable[]> {
  const tables: StoredTable[] = [];
  for (const id of liveTables(manifest))
    tables.push({ ...id, filter: await readFilter(reader, chain, manifest, id) });
  return tables;
}

async function readFilter(reader: Reader, chain: string, manifest: Manifest, id: TableId): Promise<IdFilter> {
  const { words } = IdFilter.ofBytes(filterBytes(manifest, id.level));
  let [filled, pieces] = [0, 0];
  for await (const { value } of reader.scan(under(tableKey(chain, id, 'filter')))) {
    words.set(wordsOf(value), filled);
    filled += value.length / Int32Array.BYTES_PER_ELEMENT;
    pieces++;
  }
  if (filled === words.length) return new IdFilter(words);
  // The number of pieces tells a whole filter of format 1 from the start of a larger one.
  const oldWords = IdFilter.wordsIn((tableSize(manifest, id.level) * FORMAT_1_FILTER.bitsPerId) / 8);
  if (filled === oldWords && pieces === Math.ceil(oldWords / FORMAT_1_FILTER.pieceWords))
    return new IdFilter(words.slice(0, filled));
  throw damaged(chain, 'lacks part of a filter');
}

export async function readPages(
  reader: Reader,
  chain: string,
  keys: readonly Buffer[],
): Promise<Int32Array[]> {
  return (await reader.getMany(keys)).map((page) => {
    if (!page) throw damaged(chain, 'lacks a page');
    return wordsOf(page);
  });
}

/** Fills in the index of each of `ids` that is still null and that one of the tables holds. */
export async function findStored(
  reader: Reader,
  chain: string,
  { manifest, tables }: { readonly manifest: Manifest; readonly tables: readonly StoredTable[] },
  ids: Int32Array,
  found: (number | null)[],
): Promise<void> {
  const probes: { table: StoredTable; i: number }[] = [];
  for (const table of tables)
    for (let i = 0; i < found.length; i++)
      if (found[i] === null && table.filter.mayHold(ids, i * ID_WORDS)) probes.push({ table, i });
  for (let first = 0; first < probes.length; first += MAX_PAGES_AT_ONCE) {
    const some = probes.slice(first, first + MAX_PAGES_AT_ONCE);
    const keys = some.map(({ table, i }) =>
      tableKey(
        chain,
        table,
        'page',
        pageOf(manifest.salt, pageCount(manifest, table.level), ids, i * ID_WORDS),
      ),
    );
    const pages = await readPages(reader, chain, keys);
    some.forEach(({ table, i }, probe) => {
      const page = pages[probe] as Int32Array;
      for (let at = 0; at < page.length; at += ENTRY_WORDS) {
        if (sameId(page, at, ids, i * ID_WORDS))
          found[i] = table.number * tableSize(manifest, table.level) + (page[at + ID_WORDS] as number);
      }
    });
  }
}
