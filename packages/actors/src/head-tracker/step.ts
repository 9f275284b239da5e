import type { EventLog } from '@pawl/runtime';
import { ChainRewound } from './events';
import { moveFollowed, type FollowedMoves } from './followed';
import { trackedChain, type HeadTrackerState } from './model';
import { revise, type Revision } from './observations';
import { moveSequenced } from './sequenced';
import type { Keccak256 } from './validity';

export interface SteppingPorts {
  /** The names of the sequenced chains. */
  sequenced(): readonly string[];
  readonly read: EventLog['read'];
  readonly keccak256: Keccak256;
  /** Resolves once all that was recorded so far is durable. */
  settled(): Promise<void>;
}

export interface Work {
  readonly state: HeadTrackerState;
  readonly ports: SteppingPorts;
  /** Whether a followed chain has news. Sequenced chains are always looked at, which is free while they are idle. */
  readonly followedDue: boolean;
  readonly report: { readonly chain: string; readonly revision: Revision } | null;
}

const NO_MOVES: FollowedMoves = { events: [], unfinished: false, unfetched: [] };

/** All that follows from the news so far, as the events of one commit. */
export async function step({ state, ports, followedDue, report }: Work): Promise<FollowedMoves> {
  // Followed blocks are read from this actor's own projections.
  if (followedDue) await ports.settled();
  return ports.read(async (view, states) => {
    const tracked = report && trackedChain(state, report.chain);
    const local = tracked && (await revise(tracked, report.revision, view));
    const change = local && { chain: tracked.name, local };
    const rewound =
      change && report.revision.kind === 'rewind'
        ? [ChainRewound.make({ chain: change.chain, to: local.unsafe })]
        : [];

    const followed = followedDue ? await moveFollowed(state, change, view, ports.keccak256) : NO_MOVES;
    const sequenced = await moveSequenced(state, ports.sequenced(), view, states);
    return {
      events: [...rewound, ...followed.events, ...sequenced.events],
      unfinished: followed.unfinished || sequenced.unfinished,
      unfetched: followed.unfetched,
    };
  });
}
