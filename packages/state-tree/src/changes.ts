import { copyHash, digest, HASH_BYTES, hashEach, writeDigest } from '@pawl/hash';
import { LONG, MAX_SHORT_BYTES, REMOVED, TAG_AT, VALUE_AT } from './leaf';

/** A key, and its new value as canonical JSON. The value `null` removes the key. */
export type StateWrite = readonly [key: string, json: string];

/** Writes to distinct keys, as leaves that lie end to end in the order of their paths. */
export interface Changes {
  readonly bytes: Uint8Array;
  /** Where each leaf begins, and then where the last one ends. */
  readonly starts: Uint32Array;
  /** By position, the values that do not fit in their leaves. */
  readonly longValues: ReadonlyMap<number, string>;
}

export function toChanges(writes: ReadonlyMap<string, string>): Changes {
  const values = [...writes.values()];
  const keyHashes = hashKeys([...writes.keys()]);
  const bytes = Buffer.allocUnsafe(values.length * (VALUE_AT + MAX_SHORT_BYTES));
  const starts = new Uint32Array(values.length + 1);
  const longValues = new Map<number, string>();
  inOrder(keyHashes).forEach((write, position) => {
    const [leaf, json] = [starts[position] as number, values[write] as string];
    const length = json === 'null' ? REMOVED : Buffer.byteLength(json);
    copyHash(keyHashes, write * HASH_BYTES, bytes, leaf);
    if (length > MAX_SHORT_BYTES) {
      writeDigest(digest(json), bytes, leaf + VALUE_AT);
      longValues.set(position, json);
    } else bytes.write(json, leaf + VALUE_AT, length);
    bytes[leaf + TAG_AT] = length > MAX_SHORT_BYTES ? LONG : length;
    starts[position + 1] = leaf + VALUE_AT + Math.min(length, MAX_SHORT_BYTES);
  });
  return { bytes, starts, longValues };
}

function hashKeys(keys: readonly string[]): Buffer {
  const starts = new Uint32Array(keys.length + 1);
  keys.forEach((key, i) => (starts[i + 1] = (starts[i] as number) + Buffer.byteLength(key)));
  const hashes = hashEach({ bytes: Buffer.from(keys.join('')), count: keys.length, starts, skip: 0 });
  return Buffer.from(hashes.buffer, hashes.byteOffset, hashes.length);
}

/** The positions of these hashes, from the lowest hash up. */
function inOrder(hashes: Buffer): Uint32Array {
  const positions = new Uint32Array(hashes.length / HASH_BYTES).map((_, i) => i);
  // The first four bytes decide nearly every comparison.
  const heads = positions.map((i) => hashes.readUInt32BE(i * HASH_BYTES));
  const hashAt = (i: number): Buffer => hashes.subarray(i * HASH_BYTES, (i + 1) * HASH_BYTES);
  return positions.sort(
    (a, b) => (heads[a] as number) - (heads[b] as number) || hashAt(a).compare(hashAt(b)),
  );
}
