import type { Reader } from '@pawl/runtime';
import type { EvmLog, Positions } from './events';
import { claimOf } from './executing-message';
import type { Flaw, Graph, LogPlace, Message } from './graph';
import type { HeadTrackerState, TrackedChain } from './model';
import { moveHeads, type Moves } from './moves';
import { lastEvmBlockUpTo, scanExecuting } from './projection';
import { checkClaim, checkTiming, type Keccak256 } from './validity';

/** New local heads for one chain, which are not recorded yet. */
export interface LocalChange {
  readonly chain: string;
  readonly local: Positions;
}

export interface FollowedMoves extends Moves {
  /** Sources from before an anchor, for which a head waits. */
  readonly unfetched: readonly LogPlace[];
}

/** Brings the cross heads of the followed chains up to their local heads, or back down to them. */
export async function moveFollowed(
  state: HeadTrackerState,
  change: LocalChange | null,
  reader: Reader,
  keccak256: Keccak256,
): Promise<FollowedMoves> {
  const chains = state.chains
    .filter(({ followed }) => followed)
    .map((tracked) => ({ tracked, local: tracked.name === change?.chain ? change.local : tracked.local }));
  // Claims are checked against the new local heads: the tables still hold the blocks that a rewind will remove.
  const byId = new Map<unknown, TrackedChain>(
    chains.map(({ tracked, local }) => [tracked.followed?.chainId, { ...tracked, local }]),
  );
  const unfetched: LogPlace[] = [];

  function messageOf(place: LogPlace, log: EvmLog, executedAt: number): Message {
    const hopeless = (flaw: Flaw): Message => ({ ...place, source: null, check: async () => flaw });
    const claim = claimOf(log);
    if (!claim)
      return hopeless({ code: 'invalid', detail: `log ${place.logIndex} is a malformed executing message` });
    const sourceChain = byId.get(claim.chainId);
    if (!sourceChain)
      return hopeless({
        code: 'unknown_chain',
        detail: `chain ${claim.chainId} is not followed, or has not been reached yet`,
      });
    const source = { chain: sourceChain.name, block: claim.block, logIndex: claim.logIndex };
    const check = async (): Promise<Flaw | null> => {
      const flaw =
        checkTiming(claim, executedAt) ?? (await checkClaim(reader, sourceChain, claim, keccak256));
      if (flaw?.code === 'unfetched') unfetched.push(source);
      return flaw;
    };
    let checked: Promise<Flaw | null> | undefined;
    return { ...place, source, check: () => (checked ??= check()) };
  }

  const graph: Graph = async function* (chain, from, to) {
    for await (const { number, timestamp, logs } of scanExecuting(reader, chain, from, to)) {
      const messages = logs.map((log) =>
        messageOf({ chain, block: number, logIndex: log.logIndex }, log, timestamp),
      );
      yield { number, timestamp, messages };
    }
  };
  const moves = await moveHeads({
    chains,
    graph,
    readPosition: (chain, number) => lastEvmBlockUpTo(reader, chain, number),
  });
  return { ...moves, unfetched };
}
