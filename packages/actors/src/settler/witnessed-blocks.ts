import { signedBlocks } from '../block-producer/projection';
import type { Core } from '../core';
import { witnessedHead } from '../gatherer/witnessed';
import type { SignedHead } from '../merkle-log/queries';
import type { WitnessedBlocks } from './ports';

export function witnessedBlocks(core: Pick<Core, 'log' | 'config'>, chain: string): WitnessedBlocks {
  const heads = (): (SignedHead | null)[] => [
    witnessedHead(core, chain, 'txs'),
    witnessedHead(core, chain, 'blocks'),
  ];
  return {
    progress: () => heads().reduce((sum, head) => sum + (head?.size ?? 0), 0),
    async newest() {
      const [txs, blocks] = heads();
      if (!txs || !blocks) return null;
      return core.log.read(async (view) => {
        let block = await signedBlocks.get(view, chain, blocks.size - 1);
        if (block.end > txs.size) {
          const uncovered = await signedBlocks.locate(view, chain, txs.size);
          block = await signedBlocks.get(view, chain, uncovered.number - 1);
        }
        return { number: block.number, hash: block.hash, end: block.end };
      });
    },
  };
}
