import type { ClusterConfig, Membership } from '@pawl/node';
import { PawlError, type ClusterStatus } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import type { SharedLog } from '../shared-log/shared-log';
import { sharedRead, untilDurable } from './freshness';
import { historyPage } from './history-page';
import type { Member } from './steps';

/** A member as its node and its server see it. Both arguments are functions, since the node is made first. */
export function viewOf(
  config: ClusterConfig,
  store: SharedLog,
  member: () => Member,
  log: () => EventLog,
): Membership {
  const readState = sharedRead(() => store.state());
  const leads = (): boolean => member().term?.lease.ended.aborted === false;

  function leaderElsewhere(): string | null {
    const { state, registration } = member();
    const url = state?.leader?.url ?? null;
    // Our own URL may be there from a term that is over, and without a lease what we last read may be old.
    return url === config.advertise || !registration.isLive ? null : url;
  }

  async function latestOffset(): Promise<number> {
    const state = await readState().catch((error: Error) => {
      throw new PawlError('unavailable', `this node cannot tell how far its cluster is: ${error.message}`);
    });
    return state?.head.offset ?? 0;
  }

  return {
    status(): ClusterStatus {
      const { state, term, registration, trouble } = member();
      const { head, floor } = term?.tail ?? state ?? {};
      return {
        name: config.name,
        role: leads() ? 'leader' : config.readOnly ? 'replica' : 'standby',
        leader: leads() ? config.advertise : leaderElsewhere(),
        lag: leads() ? 0 : Math.max(0, (head?.offset ?? 0) - log().journal.low),
        tailBytes: (head?.bytes ?? 0) - (floor?.bytes ?? 0),
        members: registration.members.map(({ url, readOnly, offset }) => ({ url, readOnly, offset })),
        trouble: trouble.text,
      };
    },
    get leaderElsewhere() {
      return leaderElsewhere();
    },
    get inTouch() {
      return member().registration.isLive && !member().isLeftBehind;
    },
    requireRoom() {
      if (!leads() || !member().term?.tail.isFull) return;
      throw new PawlError(
        'overloaded',
        "etcd's tail is full: a second node must take it before more is added",
      );
    },
    async reach(wanted) {
      const offset = wanted === 'latest' ? await latestOffset() : wanted;
      if (offset > log().journal.low) member().hurry.ring();
      await untilDurable(log(), offset);
    },
    historyAfter: (offset) => historyPage(log(), offset),
    isPeer: (token) => member().registration.knows(token),
  };
}
