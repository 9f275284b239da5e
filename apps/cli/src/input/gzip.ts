import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { malformed, type Chunks } from './entry';

const LF = 0x0a;
const CHUNK_BYTES = 256 * 1024;

export function isGzip(head: Buffer): boolean {
  return head.toString('hex', 0, 3) === '1f8b08';
}

export async function* gunzip(chunks: Chunks): AsyncGenerator<Buffer> {
  const zlib = createGunzip({ chunkSize: CHUNK_BYTES });
  let packedBytes = 0;
  async function* counted(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      packedBytes += chunk.length;
      yield chunk;
    }
  }
  // A failure of either stage reaches the loop below.
  const inflated: Chunks = pipeline(counted(), zlib, () => {});
  let line = 1;
  try {
    for await (const chunk of inflated) {
      for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1)) line++;
      yield chunk;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw malformed(line, 'the gzip data is cut short');
    if (code?.startsWith('Z_'))
      throw malformed(line, `reading stopped, as the gzip data is damaged (${message})`);
    throw error;
  }
  // At a zero byte between two members, zlib stops and reports nothing.
  if (zlib.bytesWritten < packedBytes) throw malformed(line, 'other bytes follow the gzip data');
}
