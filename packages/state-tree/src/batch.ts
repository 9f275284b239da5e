import { HASH_BYTES, hashEach } from '@pawl/hash';
import { sha256 } from '@pawl/protocol';
import { ByteList } from './byte-list';
import { compareKeys, LONG, MAX_LEAF_BYTES, MAX_SHORT_BYTES, REMOVED, VALUE_AT } from './leaf';

/** Writes to distinct keys, as leaves that lie end to end in the order of their paths. */
export interface Changes {
  readonly bytes: Uint8Array;
  /** Where each leaf begins, and then where the last one ends. */
  readonly starts: readonly number[];
  /** By position, the values that do not fit in their leaves. */
  readonly longValues: ReadonlyMap<number, Uint8Array>;
}

/** What a write takes in memory besides its text, until its batch has been applied. */
export const WRITE_OVERHEAD_BYTES = HASH_BYTES + MAX_LEAF_BYTES + 32;

/** A number holds 53 bits: the first 28 of a key's hash, and below them the write's position. */
const POSITIONS = 2 ** 25;
const NULL = Uint8Array.from('null', (letter) => letter.charCodeAt(0));

/** Collects writes, oldest first. It takes them as bytes, because a string for each would cost more than its hashes. */
export class Batch {
  private readonly keys = new ByteList(0);
  private readonly values = new ByteList(0);
  private readonly keyStarts = [0];
  private readonly valueStarts = [0];

  get bytes(): number {
    return this.keys.length + this.values.length + (this.keyStarts.length - 1) * WRITE_OVERHEAD_BYTES;
  }

  /** Takes a key as UTF-8, and its value as canonical JSON. The value `null` removes the key. */
  add(bytes: Uint8Array, keyStart: number, keyEnd: number, valueStart: number, valueEnd: number): void {
    const removes =
      valueEnd - valueStart === NULL.length && NULL.every((byte, i) => bytes[valueStart + i] === byte);
    this.keys.append(bytes, keyStart, keyEnd);
    this.keyStarts.push(this.keys.length);
    if (!removes) this.values.append(bytes, valueStart, valueEnd);
    this.valueStarts.push(this.values.length);
  }

  /** It keeps its room, so that a long update leaves no garbage. The changes that it gave are then void. */
  clear(): void {
    this.keys.length = this.values.length = 0;
    this.keyStarts.length = this.valueStarts.length = 1;
  }

  toChanges(): Changes {
    const { keys, keyStarts, values, valueStarts } = this;
    const count = keyStarts.length - 1;
    const keyHashes = hashEach({ bytes: keys.bytes, count, starts: keyStarts, skip: 0 });
    const leaves = new ByteList(count * VALUE_AT + Math.min(values.length, count * MAX_SHORT_BYTES));
    const starts = [0];
    const longValues = new Map<number, Uint8Array>();
    for (const write of lastWritesInOrder(keyHashes)) {
      const [start, end] = [valueStarts[write] as number, valueStarts[write + 1] as number];
      leaves.append(keyHashes, write * HASH_BYTES, (write + 1) * HASH_BYTES);
      if (end - start > MAX_SHORT_BYTES) {
        const value = values.bytes.subarray(start, end);
        longValues.set(starts.length - 1, value);
        leaves.push(LONG);
        leaves.append(sha256(value), 0, HASH_BYTES);
      } else {
        leaves.push(start === end ? REMOVED : end - start);
        leaves.append(values.bytes, start, end);
      }
      starts.push(leaves.length);
    }
    return { bytes: leaves.bytes, starts, longValues };
  }
}

/** The position of each key's last write, from the lowest key hash up. Sorting plain numbers does nearly all of it. */
function lastWritesInOrder(keyHashes: Uint8Array): number[] {
  const view = new DataView(keyHashes.buffer, keyHashes.byteOffset, keyHashes.length);
  const sorted = new Float64Array(keyHashes.length / HASH_BYTES);
  for (let i = 0; i < sorted.length; i++) sorted[i] = (view.getUint32(i * HASH_BYTES) >>> 4) * POSITIONS + i;
  sorted.sort();

  const headOf = (i: number): number => Math.floor((sorted[i] as number) / POSITIONS);
  const positionOf = (i: number): number => (sorted[i] as number) - headOf(i) * POSITIONS;
  const compare = (a: number, b: number): number =>
    compareKeys(keyHashes, a * HASH_BYTES, keyHashes, b * HASH_BYTES);
  const writes: number[] = [];
  for (let next = 0; next < sorted.length;) {
    const [first, head] = [writes.length, headOf(next)];
    // Each write of this head goes to its place among the few keys before it, or replaces its own key's older write.
    for (; next < sorted.length && headOf(next) === head; next++) {
      const write = positionOf(next);
      let place = first;
      while (place < writes.length && compare(writes[place] as number, write) < 0) place++;
      if (place === writes.length) writes.push(write);
      else if (compare(writes[place] as number, write) === 0) writes[place] = write;
      else writes.splice(place, 0, write);
    }
  }
  return writes;
}
