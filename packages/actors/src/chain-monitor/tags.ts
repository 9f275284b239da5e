// How far a followed chain is safe and finalized: by the node's tags, or else by depth.
import type { Position } from '../head-tracker/events';
import { positionOf, type TrackedChain } from '../head-tracker/model';
import type { EvmHeader } from './evm-reader';
import { TRUSTED_DEPTH } from './evm-rules';
import type { Session } from './session';

type Level = 'safe' | 'finalized';

/** Null where the node cannot resolve the tag yet, or was not asked. */
export type Tags = Readonly<Record<Level, EvmHeader | Error | null>>;

/** A tag that fails holds only its own head, so the failure is returned. */
export async function readTags({ evm, confirmations, signal }: Session): Promise<Tags> {
  if (confirmations !== null) return { safe: null, finalized: null };
  const read = (level: Level): Promise<Tags[Level]> =>
    evm.header(level, signal).catch((error: Error) => error);
  const [safe, finalized] = await Promise.all([read('safe'), read('finalized')]);
  return { safe, finalized };
}

/** `safe` may fall back as far as `finalized`, which never does. Returns what holds either of them, if anything. */
export async function followTags(session: Session, tags: Tags, latest: EvmHeader): Promise<string | null> {
  const tracked = session.tracked();
  const restraint = session.restraint();
  if (!tracked || restraint !== null) return restraint;
  const { local } = tracked;
  const troubles: string[] = [];
  async function headAt(level: Level): Promise<Position> {
    const head = await locate(session, tracked as TrackedChain, level, tags[level], latest);
    if (typeof head !== 'string') return head;
    troubles.push(head);
    return local[level];
  }
  const finalized = higher(local.finalized, await headAt('finalized'));
  const safe = higher(finalized, await headAt('safe'));
  if (safe.hash !== local.safe.hash || finalized.hash !== local.finalized.hash)
    await session.revise({ kind: 'tags', safe, finalized });
  return troubles[0] ?? null;
}

/** The stored block that has reached this level. A string says why that cannot be known. */
async function locate(
  session: Session,
  { local }: TrackedChain,
  level: Level,
  tag: Tags[Level],
  latest: EvmHeader,
): Promise<Position | string> {
  if (tag instanceof Error)
    return `the ${level} tag cannot be read: ${tag.message}. If the chain has no such tag, set confirmations`;
  const tip = local.unsafe.number;
  if (tag && tag.number <= tip) {
    const ours = Object.values(local).find(({ number }) => number === tag.number);
    const hash = (ours ?? (await session.stored(tag.number)))?.hash;
    if (hash === undefined) return local[level];
    return hash === tag.hash
      ? positionOf(tag)
      : `the RPC's ${level} block is not on the chain that it serves`;
  }

  const reached = session.confirmations === null ? tag?.number : latest.number - session.confirmations;
  if (reached === undefined || reached > latest.number) return local[level];
  // Until the tip is the node's latest block, no hash leads there, and its number may be wrong.
  const depth = Math.max(TRUSTED_DEPTH, session.confirmations ?? 0);
  const height = tip >= latest.number ? reached : Math.min(reached, tip - depth);
  return height > local[level].number ? positionOf(await session.storedUpTo(height)) : local[level];
}

function higher(a: Position, b: Position): Position {
  return b.number > a.number ? b : a;
}
