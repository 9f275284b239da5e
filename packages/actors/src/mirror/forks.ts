// Holding what the operator has signed against what this node has stored. Each of these throws at a second history.
import { consistencyProof, mustHold, rootAt, verifyBatch, verifyBlock } from '@pawl/protocol';
import type { Batch, Block, Verifier } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import { batchedTo, batchMaker } from '../batch-maker/model';
import { signedBatches } from '../batch-maker/projection';
import { enteredTo } from '../block-log/model';
import { signedBlocks } from '../block-producer/projection';
import { lastSealed } from '../block-producer/queries';
import type { LogName } from '../gatherer/events';
import { LOG_TITLES, signedHead, STORED_LOGS } from '../gatherer/logs';
import { Misbehaviour, type Reach } from './misbehaviour';
import type { SignedTree } from './source';

export interface Held {
  readonly log: EventLog;
  readonly chain: string;
}

export async function compareBatch({ log, chain }: Held, second: Batch): Promise<void> {
  const { number, hash } = second;
  if (number > (log.durable.of(batchMaker, chain).latest?.number ?? -1)) return;
  const first = await log.read((view) => signedBatches.get(view, chain, number));
  if (first.hash !== hash)
    throw forkedBatches(`batch ${number} has the hash ${first.hash} and also ${hash}`, first, second);
}

export async function compareBlock({ log, chain }: Held, second: Block): Promise<void> {
  const { number, hash } = second;
  if (number > lastSealed(log.durable, chain)) return;
  const first = await log.read((view) => signedBlocks.get(view, chain, number));
  if (first.hash !== hash)
    throw forkedBlocks(`block ${number} has the hash ${first.hash} and also ${hash}`, first, second);
}

function follows(second: Batch | Block, first: Batch | Block): boolean {
  return second.parent === first.hash && second.start === first.end && second.timestamp >= first.timestamp;
}

/** Both are known to be signed. */
export function mustFollowBatch(first: Batch | null, second: Batch, key: Verifier): void {
  if (!first || follows(second, first)) return;
  const difference = failureOf(() => verifyBatch(second, key, first));
  throw forkedBatches(difference, first, second);
}

export function mustFollowBlock(first: Block | null, second: Block, key: Verifier): void {
  if (!first || follows(second, first)) return;
  const difference = failureOf(() => verifyBlock(second, key, first));
  throw forkedBlocks(difference, first, second);
}

/** How much of a log this node has checked, and holds under a checkpoint that it could hand to another mirror. */
export function checkedTo({ log, chain }: Held, name: LogName): number {
  return signedHead(log.durable, chain, name)?.size ?? 0;
}

/** Resolves with whether this node holds all of the tree, which is known to be signed. */
export async function compareTree(held: Held, name: LogName, tree: SignedTree): Promise<boolean> {
  if (tree.size > (name === 'txs' ? batchedTo : enteredTo)(held.log.durable, held.chain)) return false;
  const own = signedHead(held.log.durable, held.chain, name);
  return held.log.read(async (view) => {
    const tiles = STORED_LOGS[name].tileReader(view, held.chain);
    const prefixRoot = await rootAt(tree.size, tiles);
    if (prefixRoot === tree.root) return true;
    // Without a checkpoint of its own to show, this node can prove nothing.
    mustHold(
      own !== null && tree.size > 0 && tree.size <= own.size,
      `its checkpoint of size ${tree.size} is of other entries`,
    );
    const hashes = await consistencyProof(tree.size, own.size, tiles);
    const exhibit = { smaller: tree.checkpoint, larger: own.checkpoint, prefixRoot, hashes };
    throw forkedLog({ log: name, size: tree.size }, tree.size, exhibit);
  });
}

function forkedBatches(difference: string, first: Batch, second: Batch): Misbehaviour {
  return fork(difference, { kind: 'batches', first, second }, { log: 'txs', size: second.end });
}

function forkedBlocks(difference: string, first: Block, second: Block): Misbehaviour {
  return fork(difference, { kind: 'blocks', first, second }, { log: 'blocks', size: second.number + 1 });
}

export function forkedLog(
  rival: Reach,
  smallerSize: number,
  exhibit: Omit<Extract<Misbehaviour['exhibit'], { kind: 'checkpoints' }>, 'kind'>,
): Misbehaviour {
  const difference = `two checkpoints of the ${LOG_TITLES[rival.log]} differ in their first ${smallerSize} entries`;
  return fork(difference, { kind: 'checkpoints', ...exhibit }, rival);
}

export function fork(difference: string, exhibit: Misbehaviour['exhibit'], rival?: Reach): Misbehaviour {
  return new Misbehaviour(`the operator has signed two histories: ${difference}`, exhibit, rival);
}

function failureOf(check: () => void): string {
  try {
    check();
  } catch (error) {
    return (error as Error).message;
  }
  throw new Error('a header that cannot follow its parent has passed its check');
}
