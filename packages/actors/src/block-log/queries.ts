import { PawlError, type Tile } from '@pawl/protocol';
import type { BlockLogQueries } from '../api';
import type { Core } from '../core';
import { requireWitnessedHead } from '../gatherer/witnessed';
import { logQueries, type LogQueries } from '../merkle-log/queries';
import { blockLog } from './model';
import { storedBlockLog } from './projection';
import { proveReceipt } from './receipt-proof';

export function blockLogOf({ log, config }: Pick<Core, 'log' | 'config'>, chain: string): LogQueries {
  return logQueries(
    log,
    chain,
    storedBlockLog,
    () => {
      const { signedSize: size, checkpoint } = log.durable.of(blockLog, chain);
      if (checkpoint !== null) return { size, checkpoint };
      throw Object.hasOwn(config.chains, chain)
        ? new PawlError('not_yet', `the block log of "${chain}" has no entries yet`)
        : new PawlError('not_found', `"${chain}" is followed, and has no block log`);
    },
    () => requireWitnessedHead({ log, config }, chain, 'blocks'),
  );
}

export interface BlockLogTileQueries extends BlockLogQueries {
  blockLogTile(tile: Tile): Promise<Uint8Array>;
}

export function blockLogQueries(core: Core, chain: string): BlockLogTileQueries {
  const { checkpoint, inclusionProof, consistencyProof, tile, tlogProof } = blockLogOf(core, chain);
  const turns = core.turns.line();
  return {
    blockLogCheckpoint: checkpoint,
    blockLogInclusionProof: inclusionProof,
    blockLogConsistencyProof: consistencyProof,
    blockLogTile: tile,
    async receiptProof(id, options) {
      const proof = await proveReceipt(core, chain, id, turns);
      return { ...proof, logProof: await tlogProof(proof.block.number, options) };
    },
  };
}
