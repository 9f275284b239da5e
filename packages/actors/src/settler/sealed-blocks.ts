import { consistencyProof, rootAt } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import { batchMaker } from '../batch-maker/model';
import { loggedTo } from '../block-log/model';
import { storedBlockLog } from '../block-log/projection';
import { blockProducer } from '../block-producer/model';
import { signedBlocks } from '../block-producer/projection';
import type { SettledBlock } from './events';
import type { LoggedBlocks, SealedBlocks } from './ports';

/** The block must be sealed. */
export async function readSettledBlock(log: EventLog, chain: string, number: number): Promise<SettledBlock> {
  const { hash, end } = await log.read((view) => signedBlocks.get(view, chain, number));
  return { number, hash, end };
}

export function sealedBlocks(log: EventLog, chain: string): SealedBlocks {
  const blocks: SealedBlocks = {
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
    async newestLogged() {
      const last = loggedTo(log.durable, chain) - 1;
      if (last < 0) return null;
      const { block } = await blocks.newestCovered();
      return block.number <= last ? block : readSettledBlock(log, chain, last);
    },
    log: loggedBlocks(log, chain),
  };
  return blocks;
}

function loggedBlocks(log: EventLog, chain: string): LoggedBlocks {
  return {
    size: () => loggedTo(log.durable, chain),
    rootAt: (size) => log.read((view) => rootAt(size, storedBlockLog.tileReader(view, chain))),
    consistencyProof: (from, to) =>
      log.read((view) => consistencyProof(from, to, storedBlockLog.tileReader(view, chain))),
  };
}
