import type { Entry, KeyRange, ScanOptions, Write } from '@pawl/journal';

interface Version {
  readonly number: number;
  readonly value: Buffer | null;
}

/** As Latin-1, keys sort as their bytes do. */
function textOf({ buffer, byteOffset, byteLength }: Uint8Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString('latin1');
}

/** An ordered map of bytes that can be read as it was after any batch of writes. It shares no buffer with its callers. */
export class VersionedMap {
  /** How many batches it holds. */
  version = 0;
  private readonly keys: string[] = [];
  private readonly histories = new Map<string, Version[]>();

  apply(writes: readonly Write[]): void {
    this.version++;
    for (const write of writes) {
      if (write.kind === 'put') this.set(textOf(write.key), Buffer.from(write.value));
      else if (write.kind === 'delete') this.set(textOf(write.key), null);
      else for (const key of this.keysIn(write)) this.set(key, null);
    }
  }

  /** Forgets the batches after `version`. */
  rollBack(version: number): void {
    for (const history of this.histories.values())
      while ((history.at(-1)?.number ?? 0) > version) history.pop();
    this.version = version;
  }

  get(key: Uint8Array, version: number): Buffer | null {
    return this.valueOf(textOf(key), version);
  }

  entries(range: KeyRange, { reverse, limit = Infinity }: ScanOptions, version: number): Entry[] {
    const keys = this.keysIn(range);
    const entries: Entry[] = [];
    for (const key of reverse ? keys.reverse() : keys) {
      if (entries.length >= limit) break;
      const value = this.valueOf(key, version);
      if (value) entries.push({ key: Buffer.from(key, 'latin1'), value });
    }
    return entries;
  }

  private valueOf(key: string, version: number): Buffer | null {
    const value = this.histories.get(key)?.findLast(({ number }) => number <= version)?.value;
    return value ? Buffer.from(value) : null;
  }

  private set(key: string, value: Buffer | null): void {
    const history = this.histories.get(key);
    if (history) return void history.push({ number: this.version, value });
    this.keys.splice(this.placeOf(key), 0, key);
    this.histories.set(key, [{ number: this.version, value }]);
  }

  private keysIn({ start, end }: KeyRange): string[] {
    return this.keys.slice(this.placeOf(textOf(start)), this.placeOf(textOf(end)));
  }

  /** Of the first key that is not below this one. */
  private placeOf(key: string): number {
    let [low, high] = [0, this.keys.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.keys[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
