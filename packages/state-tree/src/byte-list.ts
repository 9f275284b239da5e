/** For fewer bytes than this, a loop is faster than a call that needs a view of them. */
const MIN_BULK_BYTES = 48;

/** Bytes that grow at their end. */
export class ByteList {
  bytes: Uint8Array;
  length = 0;

  constructor(capacity: number) {
    this.bytes = new Uint8Array(capacity);
  }

  append(source: Uint8Array, start: number, end: number): void {
    const at = this.extend(end - start);
    const { bytes } = this;
    if (end - start >= MIN_BULK_BYTES) bytes.set(source.subarray(start, end), at);
    else for (let i = 0; i < end - start; i++) bytes[at + i] = source[start + i] as number;
  }

  push(byte: number): void {
    const at = this.extend(1);
    this.bytes[at] = byte;
  }

  /** Adds room for the caller to fill, and gives its offset. */
  extend(count: number): number {
    const at = this.length;
    this.length += count;
    if (this.length > this.bytes.length) {
      const larger = new Uint8Array(2 * this.length);
      larger.set(this.bytes);
      this.bytes = larger;
    }
    return at;
  }
}
