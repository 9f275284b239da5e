import { mustHold, nextStateHash, PawlError, receiptsRoot, verifyBlock, ZERO_HASH } from '@pawl/protocol';
import type { Block, BlockContents, ParametersOf } from '@pawl/protocol';
import { streamEvents } from './events';
import { checkRange } from './follow';
import { BLOCK_LOG } from './logs';
import { pastLostTail } from './lost-tail';
import type { BlockOptions, FollowOptions } from './options';
import { readCheckpoint } from './proofs';
import type { Session } from './session';
import { VerifiedHeaders } from './verified-headers';
import { WitnessedBlocks } from './witnessed-entries';

type FullBlock = Block & BlockContents;

/** Under a policy, the latest block is the newest that is witnessed, and a later one is `not_yet`. */
export async function readBlock(
  session: Session,
  number: number | 'latest',
  options: BlockOptions,
): Promise<FullBlock> {
  if (!session.policy) return readSignedBlock(session, number, options);
  const { signal } = options;
  const wanted = number === 'latest' ? await lastWitnessed(session, signal) : number;
  const block = await readSignedBlock(session, wanted, options);
  await new WitnessedBlocks(session).check(block, { deadline: performance.now(), signal });
  return block;
}

async function lastWitnessed(session: Session, signal: AbortSignal | undefined): Promise<number> {
  const { size } = await readCheckpoint(session, BLOCK_LOG, { signal });
  if (size === 0) throw new PawlError('not_yet', 'no witnessed checkpoint covers a block yet');
  return size - 1;
}

/** Checks the operator's signature, and asks for no witness. */
export async function readSignedBlock(
  session: Session,
  number: number | 'latest',
  options: BlockOptions,
): Promise<FullBlock> {
  const { receipts, diff, signal } = options;
  const block = (await session.get('getBlock', { number, receipts, diff }, signal)) as FullBlock;
  await verify(session, block, undefined, options);
  mustHold(
    number === 'latest' || block.number === number,
    `the node sent block ${block.number} for ${number}`,
  );
  return block;
}

/** With `parent`, the first block must be its child. */
export function followBlocks(
  session: Session,
  options: FollowOptions & BlockOptions,
  parent?: Block,
): AsyncGenerator<FullBlock> {
  if (!session.policy) return streamBlocks(session, options, parent);
  return pastLostTail(options.from ?? 0, async function* (from) {
    for await (const block of streamBlocks(session, { ...options, from }, parent)) {
      parent = { ...block };
      yield block;
    }
  });
}

async function* streamBlocks(
  session: Session,
  options: FollowOptions & BlockOptions,
  parent: Block | undefined,
): AsyncGenerator<FullBlock> {
  const { receipts, diff, signal } = options;
  const { from, to } = checkRange(options);
  if (from >= to) return;
  let next = from;
  const verified = new VerifiedHeaders(session, 'block');
  const witnessed = session.policy && new WitnessedBlocks(session);
  const resume = (): ParametersOf<'streamBlocks'> => ({ from: next, receipts, diff });
  for await (const { name, data } of streamEvents(session, 'streamBlocks', resume, signal, verified)) {
    if (name !== 'block') continue;
    const block = data as FullBlock;
    await verify(session, block, parent, options);
    mustHold(block.number === next, `the node sent block ${block.number} where ${next} was due`);
    verified.add(block);
    if (witnessed) await witnessed.check(block, { deadline: Infinity, signal });
    parent = { ...block };
    yield block;
    if (++next >= to) return;
  }
}

/** Whatever the block carries is verified, asked for or not. */
async function verify(
  session: Session,
  block: FullBlock,
  knownParent: Block | undefined,
  wanted: BlockOptions,
): Promise<void> {
  const { signal } = wanted;
  const key = await session.key(signal);
  verifyBlock(block, key, knownParent);
  const { number, receipts, diff } = block;

  if (wanted.receipts || receipts !== undefined)
    mustHold(
      Array.isArray(receipts) && hashesTo(block.receiptsRoot, () => receiptsRoot(receipts)),
      `the node sent other receipts than block ${number} signs`,
    );

  if (wanted.diff || diff !== undefined) {
    const previous = knownParent?.stateHash ?? (await parentStateHash(session, block, signal));
    mustHold(
      diff !== undefined && hashesTo(block.stateHash, () => nextStateHash(previous, diff)),
      `the node sent another diff than block ${number} signs`,
    );
  }
}

async function parentStateHash(
  session: Session,
  block: Block,
  signal: AbortSignal | undefined,
): Promise<string> {
  if (block.number === 0) return ZERO_HASH;
  const key = await session.key(signal);
  const parent = (await session.get('getBlock', { number: block.number - 1 }, signal)) as Block;
  verifyBlock(parent, key);
  verifyBlock(block, key, parent);
  return parent.stateHash;
}

/** What cannot be hashed at all was not signed either. */
function hashesTo(expected: string, hash: () => string): boolean {
  try {
    return hash() === expected;
  } catch {
    return false;
  }
}
