// A chain signs two RFC 6962 logs, which have the same routes under different paths.
import { blockLogKey, formatTilePath, type Tile, type Verifier } from '@pawl/protocol';
import type { Session } from './session';

export const TX_LOG = {
  entry: 'transaction',
  entries: 'transactions',
  keyOf: (chainKey: Verifier): Verifier => chainKey,
  checkpoint: 'getCheckpoint',
  inclusion: 'getInclusionProof',
  consistency: 'getConsistencyProof',
  tile: 'getTile',
} as const;

export const BLOCK_LOG = {
  entry: 'block',
  entries: 'blocks',
  keyOf: blockLogKey,
  checkpoint: 'getBlockLogCheckpoint',
  inclusion: 'getBlockLogInclusionProof',
  consistency: 'getBlockLogConsistencyProof',
  tile: 'getBlockLogTile',
} as const;

export type SignedLog = typeof TX_LOG | typeof BLOCK_LOG;

export function readTile(
  session: Session,
  log: SignedLog,
  tile: Tile,
  signal: AbortSignal | undefined,
): Promise<Uint8Array> {
  const call = session.call(log.tile, { tile: formatTilePath(tile).slice('tile/'.length) }, signal);
  return session.requester.request(call, (reply) => reply.bytes());
}
