import { stat, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { varint } from './coding';
import { logOf } from './log-file';

/** The fields of a MANIFEST record: https://github.com/facebook/rocksdb/wiki/MANIFEST */
const Tag = { comparator: 1, logNumber: 2, nextFileNumber: 3, lastSequence: 4, newFile: 100 };
const LAST_SEQUENCE = 2 ** 52;
const TABLE_NUMBER = 2;

/** Makes an empty directory into a store of one table file, so that RocksDB reads it without its own MANIFEST. */
export async function mountTable(table: string, directory: string): Promise<void> {
  const { size } = await stat(table);
  const keyBound = (byte: number): Buffer => Buffer.of(byte, 1, 0, 0, 0, 0, 0, 0, 0);
  const fields = [
    [Tag.comparator, Buffer.from('leveldb.BytewiseComparator')],
    [Tag.logNumber, 0],
    [Tag.nextFileNumber, TABLE_NUMBER + 1],
    [Tag.lastSequence, LAST_SEQUENCE],
    [Tag.newFile, 0, TABLE_NUMBER, size, keyBound(0x00), keyBound(0xff), 0, LAST_SEQUENCE],
  ].flat();
  const record = fields.flatMap((each) =>
    typeof each === 'number' ? [varint(each)] : [varint(each.length), each],
  );
  await symlink(table, join(directory, `00000${TABLE_NUMBER}.sst`));
  await writeFile(join(directory, 'MANIFEST-000001'), logOf(Buffer.concat(record)));
  await writeFile(join(directory, 'CURRENT'), 'MANIFEST-000001\n');
}
