import type { Position } from '../head-tracker/events';
import type { TrackedChain } from '../head-tracker/model';
import type { EvmHeader } from './evm-reader';
import { checkChainId, FinalityViolation, requireHeader, type Session } from './session';

/** Whether a block of the node's is the one stored at its height. It throws if a finalized one is not. */
export async function isStored(
  session: Session,
  { local }: TrackedChain,
  theirs: Position,
): Promise<boolean> {
  const ours =
    Object.values(local).find(({ number }) => number === theirs.number) ??
    (await session.stored(theirs.number));
  if (!ours) return false;
  if (ours.hash === theirs.hash) return true;
  if (ours.number > local.finalized.number) return false;
  // Another chain behind the same URL is a fault that can pass.
  await checkChainId(session);
  throw new FinalityViolation(ours.number, ours.hash, theirs.hash);
}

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
  const theirsAt = async (number: number): Promise<Position> => {
    if (number === latest.number - 1) return { number, hash: latest.parent };
    return { number, hash: (number === latest.number ? latest : await requireHeader(session, number)).hash };
  };

  let differs = Math.min(unsafe.number, latest.number);
  if (await isStored(session, tracked, await theirsAt(differs))) return null;
  if (differs <= finalized.number)
    throw new Error(`the RPC is at block ${latest.number}, which is before the anchor`);

  let shared = await theirsAt(finalized.number);
  await isStored(session, tracked, shared);
  while (differs - shared.number > 1) {
    const middle = await theirsAt(Math.floor((shared.number + differs) / 2));
    if (await isStored(session, tracked, middle)) shared = middle;
    else differs = middle.number;
  }
  return shared;
}
