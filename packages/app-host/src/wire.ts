// Messages as bytes on a pipe: a length, and then the message as V8 serializes it.
import { writeSync } from 'node:fs';
import { DefaultSerializer, deserialize } from 'node:v8';

const LENGTH_BYTES = 4;
/** Above the largest message. A longer length can only be something else that was written to the pipe. */
const MAX_MESSAGE_BYTES = 512 * 1024 * 1024;

export function encode(message: unknown): Buffer {
  const writer = new DefaultSerializer();
  writer.writeRawBytes(Buffer.alloc(LENGTH_BYTES));
  writer.writeHeader();
  writer.writeValue(message);
  const bytes = writer.releaseBuffer();
  bytes.writeUInt32BE(bytes.length - LENGTH_BYTES);
  return bytes;
}

/** Returns once the system has the whole message, which then outlives this process. */
export function writeNow(fd: number, message: unknown): void {
  const bytes = encode(message);
  for (let at = 0; at < bytes.length;) at += writeSync(fd, bytes, at);
}

/** Gives the function that takes a pipe's chunks. That function throws at bytes that are no message. */
export function decoder<Message>(onMessage: (message: Message) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let [held, needed] = [0, LENGTH_BYTES];
  return (chunk) => {
    chunks.push(chunk);
    if ((held += chunk.length) < needed) return;
    let bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    for (;;) {
      needed = LENGTH_BYTES + (bytes.length < LENGTH_BYTES ? 0 : bytes.readUInt32BE());
      if (needed > MAX_MESSAGE_BYTES) throw new RangeError(`A message claims to have ${needed} bytes`);
      if (bytes.length < needed) break;
      onMessage(deserialize(bytes.subarray(LENGTH_BYTES, needed)) as Message);
      bytes = bytes.subarray(needed);
    }
    chunks = bytes.length > 0 ? [bytes] : [];
    held = bytes.length;
  };
}
