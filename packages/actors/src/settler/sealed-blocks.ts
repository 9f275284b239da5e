import type { EventLog } from '@pawl/runtime';
import { batchMaker } from '../batch-maker/model';
import { blockProducer } from '../block-producer/model';
import { signedBlocks } from '../block-producer/projection';
import type { SettledBlock } from './events';
import type { SealedBlocks } from './ports';

/** The block must be sealed. */
export async function readSettledBlock(log: EventLog, chain: string, number: number): Promise<SettledBlock> {
  const { hash, end } = await log.read((view) => signedBlocks.get(view, chain, number));
  return { number, hash, end };
}

export function sealedBlocks(log: EventLog, chain: string): SealedBlocks {
  return {
    coveredTo() {
      const { latest: block } = log.durable.of(blockProducer, chain);
      const { latest: batch } = log.durable.of(batchMaker, chain);
      return block && batch && Math.min(block.end, batch.end);
    },
    genesis: () => readSettledBlock(log, chain, 0),
    async newestCovered() {
      const { latest: block } = log.durable.of(blockProducer, chain);
      const { latest: batch } = log.durable.of(batchMaker, chain);
      if (!block || !batch) throw new Error(`"${chain}" has no genesis yet`);
      const { checkpoint } = batch;
      if (block.end <= batch.end)
        return { block: { number: block.number, hash: block.hash, end: block.end }, checkpoint };
      return log.read(async (view) => {
        const uncovered = await signedBlocks.locate(view, chain, batch.end);
        const covered = await signedBlocks.get(view, chain, uncovered.number - 1);
        return { block: { number: covered.number, hash: covered.hash, end: covered.end }, checkpoint };
      });
    },
  };
}
