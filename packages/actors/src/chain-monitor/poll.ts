import type { EvmBlock } from '../head-tracker/events';
import { anchor } from './anchor';
import { fetchBlocks } from './fetch-blocks';
import { findFork } from './reorg';
import { checkChainId, latestHeader, type Session } from './session';
import { followTags, readTags } from './tags';

/** A long catch-up is many polls, so that fresh tags and requests for sources get their turn. */
const POLL = { blocks: 512, ms: 10_000 };
/** Blocks on their way at once. Each failure in a row halves it, for nodes that fail under load. */
const WINDOW = 16;
/** What one commit takes, and how long blocks may gather for it. */
const REPORT = { blocks: 64, characters: 2 * 1024 * 1024, ms: 1000 };
/** About what a log's origin and topics add to its data. */
const LOG_OVERHEAD = 256;
/** A node that has just started has no finalized block for a while. */
const UNRESOLVED_GRACE_MS = 60_000;

export interface PollResult {
  /** There is more to do at once. */
  readonly behind: boolean;
  /** What holds the safe or the finalized head, though blocks are indexed. */
  readonly trouble: string | null;
  /** Since when the node has had no finalized block, by the monotonic clock. */
  readonly unresolvedSince: number | null;
}

/** Brings the head-tracker up to what the node has now. */
export async function poll(
  session: Session,
  { failures, unresolvedSince }: { readonly failures: number } & Pick<PollResult, 'unresolvedSince'>,
): Promise<PollResult> {
  const { clock } = session;
  const tracked = session.tracked();
  if (!tracked) {
    await anchor(session);
    return { behind: true, trouble: null, unresolvedSince };
  }
  const [latest, tags] = await Promise.all([
    latestHeader(session),
    readTags(session),
    // Every time, since a URL can come to serve a chain that shares its past with this one.
    checkChainId(session),
  ]);
  session.onLatest(latest.number);

  const fork = await findFork(session, tracked, latest);
  if (fork) await session.revise({ kind: 'rewind', to: fork });
  const { number } = fork ?? tracked.local.unsafe;
  if (number < latest.number) {
    const began = clock.monotonic();
    const blocks = fetchBlocks(session, {
      tip: await session.storedUpTo(number),
      latest,
      window: Math.ceil(WINDOW / 2 ** Math.min(failures, WINDOW)),
      isEnough: (next) => next > number + POLL.blocks || clock.monotonic() > began + POLL.ms,
    });
    await extend(session, blocks, () => followTags(session, tags, latest));
  }

  const now = clock.monotonic();
  const since = tags.finalized === null && session.confirmations === null ? (unresolvedSince ?? now) : null;
  const unresolved =
    since !== null && now - since >= UNRESOLVED_GRACE_MS
      ? 'the RPC has no finalized block. If the chain has no such tag, set confirmations'
      : null;
  return {
    trouble: (await followTags(session, tags, latest)) ?? unresolved,
    behind: (session.tracked() ?? tracked).local.unsafe.number < latest.number,
    unresolvedSince: since,
  };
}

/** What arrived before a failure is kept, so that a node that fails often still gets us there. */
async function extend(
  session: Session,
  arriving: AsyncIterable<EvmBlock[]>,
  afterReport: () => Promise<unknown>,
): Promise<void> {
  const { clock, signal } = session;
  const gathered: EvmBlock[] = [];
  let characters = 0;
  let due = clock.monotonic() + REPORT.ms;
  async function report(): Promise<void> {
    await session.add({ kind: 'blocks', blocks: gathered.splice(0) });
    await afterReport();
    characters = 0;
    due = clock.monotonic() + REPORT.ms;
  }
  try {
    for await (const blocks of arriving) {
      gathered.push(...blocks);
      for (const { data } of blocks.flatMap(({ logs }) => logs)) characters += LOG_OVERHEAD + data.length;
      if (gathered.length >= REPORT.blocks || characters >= REPORT.characters || clock.monotonic() >= due)
        await report();
    }
  } finally {
    if (gathered.length > 0 && !signal.aborted) await report();
  }
}
