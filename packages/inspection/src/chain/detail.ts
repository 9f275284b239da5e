import { batchMaker, blockProducer, headsOf, signedBatches, signedBlocks } from '@pawl/actors';
import type { HeaderTables, Place } from '@pawl/actors';
import type { ChainDetail, QueryTo } from '@pawl/protocol';
import type { ChainAt } from '../reading';
import { readBlockLine } from './block-line';
import { waitsOf } from './waits';

const LISTED = 12;

export async function readChainDetail(
  at: ChainAt,
  below: QueryTo<'chain'>,
): Promise<Omit<ChainDetail, 'samples'>> {
  const { view, states, chain } = at;
  const { latest, pending } = states.of(blockProducer, chain);
  async function list<T extends Place>(
    headers: HeaderTables<T>,
    newest: Place | null,
    wanted = Infinity,
  ): Promise<T[]> {
    const end = Math.min(wanted, newest ? newest.number + 1 : 0);
    const count = Math.min(end, LISTED);
    return count === 0 ? [] : (await headers.list(view, chain, end - count, count)).reverse();
  }
  return {
    heads: headsOf(states, chain),
    line: await readBlockLine(view, states, chain),
    pending,
    waits: waitsOf(at),
    blocks: await list(signedBlocks, latest, below.blocks),
    batches: await list(signedBatches, states.of(batchMaker, chain).latest, below.batches),
  };
}
