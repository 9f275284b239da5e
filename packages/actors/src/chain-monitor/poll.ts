import type { EvmBlock, Position } from '../head-tracker/events';
import type { TrackedChain } from '../head-tracker/model';
import type { EvmHeader } from './evm-reader';
import { fetchBlocks, withLogs } from './fetch-blocks';
import { findFork, isStored } from './reorg';
import { checkChainId, requireHeader, type Session } from './session';

/** A long catch-up is many polls, so that tags and requests for sources get their turn. */
const BLOCKS_PER_POLL = 512;
/** Blocks on their way at once. Each failure in a row halves it, for nodes that limit their callers' rate. */
const WINDOW = 16;
/** What one commit takes. */
const REPORT = { blocks: 64, characters: 2 * 1024 * 1024 };
/** About what a log's origin and topics add to its data. */
const LOG_OVERHEAD = 256;

/** Brings the head-tracker up to what the node has now. `behind` if there is more to do at once. */
export async function poll(session: Session, failures: number): Promise<'behind' | 'current'> {
  const window = Math.ceil(WINDOW / 2 ** Math.min(failures, WINDOW));
  const { evm, signal } = session;
  const tracked = session.tracked();
  if (!tracked) {
    await anchor(session);
    return 'behind';
  }
  const [latest, safe, finalized] = await Promise.all([
    requireHeader(session, 'latest'),
    evm.header('safe', signal),
    evm.header('finalized', signal),
    // Every time, since a URL can come to serve a chain that shares its past with this one.
    checkChainId(session),
  ]);
  session.onLatest(latest.number);

  const fork = await findFork(session, tracked, latest);
  if (fork) await session.revise({ kind: 'rewind', to: fork });
  const tip = (fork ?? tracked.local.unsafe).number;
  const last = Math.min(latest.number, tip + BLOCKS_PER_POLL);
  if (last > tip) await extend(session, tip, fetchBlocks(session, tip + 1, last, latest, window));
  await followTags(session, session.tracked() ?? tracked, safe, finalized);
  return last < latest.number ? 'behind' : 'current';
}

async function anchor(session: Session): Promise<void> {
  const { evm, startBlock, chainId, signal } = session;
  await checkChainId(session);
  const header = await (startBlock === null
    ? evm.header('finalized', signal)
    : requireHeader(session, startBlock));
  if (!header)
    throw new Error('the RPC has no finalized block to start from. If it never will, set startBlock');
  await session.add({ kind: 'anchor', chainId, block: await withLogs(session, header) });
}

/** What arrived before a failure is kept, so that a node that fails often still gets us there. */
async function extend(session: Session, tip: number, blocks: AsyncIterable<EvmBlock>): Promise<void> {
  let parent: Omit<EvmBlock, 'logs'> | null = await session.stored(tip);
  const gathered: EvmBlock[] = [];
  let characters = 0;
  const report = (): Promise<unknown> => session.add({ kind: 'blocks', blocks: gathered.splice(0) });
  try {
    for await (const block of blocks) {
      if (block.parent !== parent?.hash)
        throw new Error(`the RPC's block ${block.number} is not a child of the one before`);
      if (block.timestamp < parent.timestamp)
        throw new Error(`the RPC's block ${block.number} is older than its parent`);
      gathered.push((parent = block));
      for (const { data } of block.logs) characters += LOG_OVERHEAD + data.length;
      if (gathered.length < REPORT.blocks && characters < REPORT.characters) continue;
      characters = 0;
      await report();
    }
  } finally {
    if (gathered.length > 0 && !session.signal.aborted) await report();
  }
}

/** A tag counts only if it lies on what is stored. `safe` may fall back as far as `finalized`, which never does. */
async function followTags(
  session: Session,
  tracked: TrackedChain,
  safeTag: EvmHeader | null,
  finalizedTag: EvmHeader | null,
): Promise<void> {
  const { local } = tracked;
  const accepted = async (tag: EvmHeader | null, otherwise: Position): Promise<Position> =>
    tag && (await isStored(session, tracked, tag)) ? { number: tag.number, hash: tag.hash } : otherwise;
  const finalized = higher(local.finalized, await accepted(finalizedTag, local.finalized));
  const safe = higher(finalized, await accepted(safeTag, local.safe));
  if (safe.hash !== local.safe.hash || finalized.hash !== local.finalized.hash)
    await session.revise({ kind: 'tags', safe, finalized });
}

function higher(a: Position, b: Position): Position {
  return b.number > a.number ? b : a;
}

/** Stores a block from before the anchor. Only its number ties it to this chain, so the node is taken at its word. */
export async function fetchSource(session: Session, number: number): Promise<void> {
  if (await session.stored(number)) return;
  await checkChainId(session);
  await session.add({ kind: 'source', block: await withLogs(session, await requireHeader(session, number)) });
}
