import { batchMaker, blockProducer, locateBlock, readBlocks } from '@pawl/actors';
import type { SealedBlocks, SettledBlock } from '@pawl/actors';
import { DamageError, type EventLog } from '@pawl/runtime';

/** The block must be sealed. */
export async function readSettledBlock(log: EventLog, chain: string, number: number): Promise<SettledBlock> {
  const [block] = await log.read((view) => readBlocks(view, chain, number, 1));
  if (block?.number !== number)
    throw new DamageError(`Block ${number} of "${chain}" is sealed, and cannot be found`);
  return { number, hash: block.hash, end: block.end };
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
      const uncovered = await log.read((view) => locateBlock(view, chain, batch.end));
      if (!uncovered)
        throw new DamageError(`No block of "${chain}" is found for the sealed index ${batch.end}`);
      return { block: await readSettledBlock(log, chain, uncovered.number - 1), checkpoint };
    },
  };
}
