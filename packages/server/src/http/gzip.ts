import { createGunzip } from 'node:zlib';
import type { Chain } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import type { BodyBuffer } from './body-buffer';

const CHUNK_BYTES = 128 * 1024;

export function isGzip(body: Uint8Array): boolean {
  return body[0] === 0x1f && body[1] === 0x8b;
}

/** Inflates a whole body, a chunk in each turn. It stops as soon as `into` will take no more. */
export async function gunzip(body: Uint8Array, into: BodyBuffer, turns: Chain['turns']): Promise<Buffer> {
  const inflater = createGunzip({ chunkSize: CHUNK_BYTES }).end(body);
  try {
    for await (const chunk of inflater as AsyncIterable<Buffer>) {
      await turns.take({ bytes: chunk.length });
      into.append(chunk);
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
    throw new PawlError('invalid', `the body is not valid gzip: ${(error as Error).message}`);
  }
  // zlib stops in silence at a zero byte where another member could begin.
  if (inflater.bytesWritten < body.length)
    throw new PawlError('invalid', `the body goes on after its gzip ends, at byte ${inflater.bytesWritten}`);
  return into.finish();
}
