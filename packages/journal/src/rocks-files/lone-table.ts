import { stat, symlink, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { varint } from './coding';
import { logOf } from './fragments';

/** The fields of a MANIFEST record: https://github.com/facebook/rocksdb/wiki/MANIFEST */
const Tag = { comparator: 1, logNumber: 2, nextFileNumber: 3, lastSequence: 4, newFile: 103, blobFile: 400 };
const FileTag = { end: 1, oldestBlobFile: 4 };
const LAST_SEQUENCE = 2 ** 52;
const TABLE_NUMBER = 2;

/**
 * Makes an empty directory into a store of one table file, so that RocksDB reads it without its own MANIFEST.
 * `blobFiles` are all in which its large values may lie.
 */
export async function mountTable(
  table: string,
  blobFiles: readonly string[],
  directory: string,
): Promise<void> {
  const { size } = await stat(table);
  const blobs = blobFiles.map((path) => Number.parseInt(basename(path), 10)).sort((a, b) => a - b);
  const keyBound = (byte: number): Buffer => Buffer.of(byte, 1, 0, 0, 0, 0, 0, 0, 0);
  const none = Buffer.alloc(0);
  const fields = [
    [Tag.comparator, Buffer.from('leveldb.BytewiseComparator')],
    [Tag.logNumber, 0],
    [Tag.nextFileNumber, (blobs.at(-1) ?? TABLE_NUMBER) + 1],
    [Tag.lastSequence, LAST_SEQUENCE],
    [Tag.newFile, 0, TABLE_NUMBER, size, keyBound(0x00), keyBound(0xff), 0, LAST_SEQUENCE],
    blobs[0] === undefined ? [] : [FileTag.oldestBlobFile, varint(blobs[0])],
    [FileTag.end],
    // A read uses neither the count of blobs nor their bytes, but a file with none would be left out.
    ...blobs.map((number) => [Tag.blobFile, number, 1, 1, none, none, 0]),
  ].flat();
  const record = fields.flatMap((each) =>
    typeof each === 'number' ? [varint(each)] : [varint(each.length), each],
  );
  await symlink(table, join(directory, `00000${TABLE_NUMBER}.sst`));
  for (const path of blobFiles) await symlink(path, join(directory, basename(path)));
  await writeFile(join(directory, 'MANIFEST-000001'), logOf(Buffer.concat(record)));
  await writeFile(join(directory, 'CURRENT'), 'MANIFEST-000001\n');
}
