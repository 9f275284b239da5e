import type { Membership } from '@pawl/node';
import { PawlError, type ClusterStatus } from '@pawl/protocol';
import { sharedRead, untilDurable } from './freshness';
import { historyPage } from './history-page';
import type { Member } from './member';
import { transferLead } from './transfer';

/** A member as its node and its server see it. */
export function viewOf(member: Member): Membership {
  const { config, shared } = member.parts;
  const readState = sharedRead(() => shared.state());
  const leads = (): boolean => member.lead.isHere;
  const leaderElsewhere = (): string | null => member.lead.elsewhere;
  /** Why this node can store nothing, whatever its role. */
  const outage = (): string | null => member.disk.trouble ?? shared.noSpace?.message ?? null;

  function fullTail(): string | null {
    const isFull = leads() && member.context?.term?.tail.isFull;
    return isFull ? (member.steps.trouble.text ?? "etcd's tail is full") : null;
  }

  function writeObstacle(): string | null {
    const { node, steps } = member;
    if (member.stopping.aborted) return 'the node is shutting down';
    if (!leads())
      return leaderElsewhere() ? node.readOnlyDetail : (steps.trouble.text ?? 'this node does not lead');
    return member.isServing ? (steps.storeFault ?? fullTail()) : node.readOnlyDetail;
  }

  async function latestOffset(): Promise<number> {
    const state = await readState().catch((error: Error) => {
      throw new PawlError('unavailable', `this node cannot tell how far its cluster is: ${error.message}`);
    });
    return state?.head.offset ?? 0;
  }

  return {
    status(): ClusterStatus {
      const { state, registration, trouble } = member.steps;
      const { head, floor } = member.context?.term?.tail ?? state ?? {};
      return {
        name: config.name,
        role: leads() ? 'leader' : config.readOnly ? 'replica' : 'standby',
        leader: leads() ? config.advertise : leaderElsewhere(),
        lag: leads() ? 0 : Math.max(0, (head?.offset ?? 0) - member.node.offset),
        tailBytes: (head?.bytes ?? 0) - (floor?.bytes ?? 0),
        members: registration.members.map(({ url, readOnly, offset }) => ({ url, readOnly, offset })),
        trouble: outage() ?? trouble.text,
      };
    },
    get leaderElsewhere() {
      return leaderElsewhere();
    },
    get awaitsLeader() {
      return member.lead.isAwaited;
    },
    onLeadChange: (listener) => member.lead.subscribe(listener),
    transfer: (to) => transferLead(member, to),
    get inTouch() {
      return member.steps.registration.isLive && !member.context?.standing?.isLeftBehind && outage() === null;
    },
    get writeObstacle() {
      return outage() ?? writeObstacle();
    },
    requireRoom() {
      const cause = outage();
      if (cause !== null) throw new PawlError('unavailable', cause);
      const full = fullTail();
      if (full !== null) throw new PawlError('overloaded', full);
    },
    async reach(wanted) {
      const offset = wanted === 'latest' ? await latestOffset() : wanted;
      if (offset > member.node.offset) member.send({ type: 'hurry' });
      await untilDurable(member.node, offset);
    },
    historyAfter: (offset, withDigest) => historyPage(member.node.log, offset, withDigest),
    isPeer: (token) => member.steps.registration.knows(token),
  };
}
