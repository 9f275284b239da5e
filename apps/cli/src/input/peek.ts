import { UTF8_BOM, type Chunks } from './entry';

export interface Peeked {
  readonly head: Buffer;
  /** All of the input, with the head. */
  readonly chunks: Chunks;
}

/** Reads until `isEnough`, or to the end. `isEnough` must hold at some bounded length. */
export async function peek(chunks: Chunks, isEnough: (head: Buffer) => boolean): Promise<Peeked> {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (!isEnough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): AsyncGenerator<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { head, chunks: all() };
}

/** Drops the first `bytes`. */
export async function* skip(chunks: Chunks, bytes: number): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    if (chunk.length > bytes) yield chunk.subarray(bytes);
    bytes = Math.max(0, bytes - chunk.length);
  }
}

export function bomLength(head: Buffer): number {
  return UTF8_BOM.equals(head.subarray(0, UTF8_BOM.length)) ? UTF8_BOM.length : 0;
}
