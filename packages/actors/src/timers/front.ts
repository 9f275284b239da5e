import { parseQueueKey, POSITION_LENGTH, QUEUE_PREFIX } from './keys';

/** How a key of the queue begins among the fields of a result. */
const QUEUE_FIELD = `\t${JSON.stringify(QUEUE_PREFIX).slice(0, -1)}`;
const POSITION = /^\d+\/\d+\/$/;

/**
 * A key below which the queue is empty. A read that starts there skips what spent timers have left in RocksDB, and
 * while that key is not due, nothing need be read at all.
 */
export class QueueFront {
  /** What the last read found. Null if the queue was empty. */
  private found: string | null = QUEUE_PREFIX;
  /** The lowest that was written since that read began, and the offset of the last event that wrote any. */
  private written: string | null = null;
  private writtenAt = 0;

  get key(): string | null {
    return lower(this.found, this.written);
  }

  /** No timer is due before this time. */
  get at(): number {
    const { key } = this;
    return key === null ? Infinity : parseQueueKey(key).at;
  }

  /** Takes results or setup writes as they become durable. A value that looks like a key only costs a read. */
  hear(fields: Uint8Array, offset: number): void {
    const bytes = Buffer.from(fields.buffer, fields.byteOffset, fields.length);
    for (let at = 0; (at = bytes.indexOf(QUEUE_FIELD, at)) >= 0;) {
      at += QUEUE_FIELD.length;
      const position = bytes.toString('latin1', at, at + POSITION_LENGTH - QUEUE_PREFIX.length);
      if (!POSITION.test(position)) continue;
      this.written = lower(this.written, QUEUE_PREFIX + position);
      this.writtenAt = offset;
    }
  }

  /** Where to start reading a view at this offset. */
  beginRead(offset: number): string | null {
    this.found = this.key;
    if (this.writtenAt <= offset) this.written = null;
    return this.found;
  }

  endRead(firstKey: string | undefined): void {
    this.found = firstKey?.slice(0, POSITION_LENGTH) ?? null;
  }
}

const lower = (a: string | null, b: string | null): string | null =>
  a === null || (b !== null && b < a) ? b : a;
