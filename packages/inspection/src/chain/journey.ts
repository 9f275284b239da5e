import { blockProducer, progressOf, readIds, receiptOf, resultFinder } from '@pawl/actors';
import { signedBatches, signedBlocks } from '@pawl/actors';
import type { Node } from '@pawl/node';
import { PawlError, toBase64, toHex, TX_STATUSES, type Journey } from '@pawl/protocol';
import { frameBody } from '@pawl/protocol';
import { orMissing, type ChainAt } from '../reading';
import { findMilestones } from './milestones';
import { purposeOf } from './purpose';
import { waitsOf } from './waits';

/** Each part that needs an archive file fails alone. The id, the batch and the block come from tables, which stay. */
export async function readJourney(at: ChainAt, index: number): Promise<Journey | null> {
  const { node, view, states, chain } = at;
  const progress = progressOf(states, chain);
  if (index >= progress.sequenced) return null;
  const isExecuted = index < progress.executed;
  const body = await orMissing(node.chain(chain).frames({ from: index, limit: 1 }), node);
  async function readReceipt(): Promise<Journey['receipt']> {
    const result = isExecuted ? await resultFinder(at)(index) : null;
    return result && receiptOf(result);
  }
  return {
    chain,
    index,
    id: toHex(await readIds(view, chain, index, index + 1)),
    body: 'missing' in body ? body : toBase64(frameBody(body, 0)),
    purpose: 'missing' in body ? null : await purposeOf(at, index, frameBody(body, 0)),
    status: TX_STATUSES.findLast((each) => index < progress[each]) ?? 'sequenced',
    batch: index < progress.batched ? (await signedBatches.locate(view, chain, index)).number : null,
    block: await blockOf(at, index),
    receipt: await orMissing(readReceipt(), node),
    reached: await findMilestones(at, index),
    waits: waitsOf(at).filter(({ start, end }) => start <= index && index < end),
  };
}

/** The number of the sealed or pending block that holds a transaction. Null until it has executed. */
export async function blockOf({ view, states, chain }: ChainAt, index: number): Promise<number | null> {
  const { latest, pending } = states.of(blockProducer, chain);
  if (index < (latest?.end ?? 0)) return (await signedBlocks.locate(view, chain, index)).number;
  return pending && index < pending.end ? pending.number : null;
}

/** Looks on the preferred chain first. */
export async function locateId(
  node: Node,
  preferred: string | undefined,
  id: string,
): Promise<{ readonly chain: string; readonly index: number }[]> {
  const found = [];
  for (const chain of chainsFrom(node, preferred)) {
    const index = await node
      .chain(chain)
      .indexOf(id)
      .catch((error: unknown) => {
        if (error instanceof PawlError && error.code === 'not_found') return null;
        throw error;
      });
    if (index !== null) found.push({ chain, index });
  }
  return found;
}

/** The chains that have transactions, with the preferred one first. */
export function chainsFrom({ chainNames, config }: Node, preferred: string | undefined): string[] {
  return chainNames
    .filter((name) => Object.hasOwn(config.chains, name))
    .sort((a, b) => Number(b === preferred) - Number(a === preferred));
}
