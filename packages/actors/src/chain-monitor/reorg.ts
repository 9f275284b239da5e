import type { Position } from '../head-tracker/events';
import { positionOf, type TrackedChain } from '../head-tracker/model';
import type { EvmHeader } from './evm-reader';
import { descend, firstFrom } from './heights';
import { checkChainId, FinalityViolation, type Session } from './session';

/**
 * The last block that the node shares with us, if it has left our chain. A node that is only behind has not.
 * A block commits to its ancestors, so the search can halve.
 */
export async function findFork(
  session: Session,
  tracked: TrackedChain,
  latest: EvmHeader,
): Promise<Position | null> {
  const { unsafe, finalized } = tracked.local;
  if (latest.parent === unsafe.hash) return null;
  const isShared = async (height: number): Promise<boolean> =>
    isStored(session, tracked, height, await theirHashAt(session, height, latest));

  let differs = Math.min(unsafe.number, latest.number);
  if (await isShared(differs)) return null;
  if (differs <= finalized.number)
    throw new Error(`the RPC is at block ${latest.number}, which is before the anchor`);

  let shared = finalized.number;
  await isShared(shared);
  while (differs - shared > 1) {
    const middle = Math.floor((shared + differs) / 2);
    if (await isShared(middle)) shared = middle;
    else differs = middle;
  }
  return positionOf(await session.storedUpTo(shared));
}

/** The hash of the node's last block at or below a height. For an empty height, that is also the hash that is stored. */
async function theirHashAt(session: Session, height: number, latest: EvmHeader): Promise<string> {
  if (height === latest.number - 1) return latest.parent;
  const header = await firstFrom(session, height, latest);
  return header.number === height ? header.hash : (await descend(session, header, height)).block.hash;
}

/** It throws if a finalized block is not the node's. */
async function isStored(
  session: Session,
  { local }: TrackedChain,
  height: number,
  theirs: string,
): Promise<boolean> {
  const ours = Object.values(local).find(({ number }) => number === height) ?? (await session.stored(height));
  if (!ours) return false;
  if (ours.hash === theirs) return true;
  if (height > local.finalized.number) return false;
  // Another chain behind the same URL is a fault that can pass.
  await checkChainId(session);
  throw new FinalityViolation(height, ours.hash, theirs);
}
