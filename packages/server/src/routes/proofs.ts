import { parseTilePath, PawlError, type Tile } from '@pawl/protocol';
import type { Call } from '../http/call';
import { quoted } from '../http/problem';
import type { Handlers } from '../http/route';

/** A chain's two logs, and the proofs that end in them. */
export const proofHandlers = {
  getTxProof: ({ chain }, { id, witnessed }) => chain.proof(id, { witnessed }),
  getInclusionProof: ({ chain }, { index, size }) => asProof(chain.inclusionProof(index, size)),
  getConsistencyProof: ({ chain }, { from, to }) => asProof(chain.consistencyProof(from, to)),
  getCheckpoint: ({ chain }, options) => chain.checkpoint(options),
  getTile: (call, { tile }) => serveTile(call, tile, call.chain.tile),

  getBlockLogInclusionProof: ({ chain }, { index, size }) =>
    asProof(chain.blockLogInclusionProof(index, size)),
  getBlockLogConsistencyProof: ({ chain }, { from, to }) => asProof(chain.blockLogConsistencyProof(from, to)),
  getBlockLogCheckpoint: ({ chain }, options) => chain.blockLogCheckpoint(options),
  getBlockLogTile: (call, { tile }) => serveTile(call, tile, call.chain.blockLogTile),
  getReceiptProof: ({ chain }, { id, witnessed }) => chain.receiptProof(id, { witnessed }),
  getStateProof: ({ chain }, { key }) => chain.stateProof(key),
} satisfies Partial<Handlers>;

async function asProof(hashes: Promise<string[]>): Promise<{ hashes: string[] }> {
  return { hashes: await hashes };
}

async function serveTile(
  { chain, reply, services }: Call,
  path: string,
  read: (tile: Tile) => Promise<Uint8Array>,
): Promise<Uint8Array> {
  const tile = parseTilePath(`tile/${path}`);
  if (!tile) throw new PawlError('invalid', `${quoted(path)} is not a tile's path, such as 0/x001/234.p/8`);
  const bytes = await read(tile);
  const audience = services.access.isGuarded(chain.name) ? 'private' : 'public';
  reply.header('cache-control', `${audience}, max-age=31536000, immutable`);
  return bytes;
}
