// What a node in a cluster does to requests that a single node simply serves. docs/cluster.md has the rules.
import type { Membership } from '@pawl/node';
import { MIN_OFFSET, MIN_OFFSET_PARAMETER, OFFSET_HEADER, PawlError } from '@pawl/protocol';
import { asQueued } from '../backpressure/admit';
import type { Reservation } from '../backpressure/budget';
import { LEADER_WAIT_MS } from '../backpressure/limits';
import { roomForUnreadBody } from '../backpressure/unread';
import { asWaiter } from '../backpressure/waiting';
import type { Call } from './call';
import { readParameter } from './parameters';

export function requireInTouch(cluster: Membership): void {
  if (!cluster.inTouch)
    throw new PawlError(
      'unavailable',
      cluster.status().trouble ?? 'this node is out of touch with its cluster',
    );
}

/** Holds a write while the lead changes hands, which is quicker for its caller than a 503 and another try. */
export async function awaitLeader(call: Call, cluster: Membership): Promise<void> {
  let room: Reservation | undefined;
  try {
    room = roomForUnreadBody(call);
    await asQueued(call, () => untilLeaderOrTimeout(cluster));
  } catch (error) {
    // With no room to wait, the write is answered as things stand.
    if (!(error instanceof PawlError && error.code === 'overloaded')) throw error;
  } finally {
    room?.release();
  }
  if (call.request.socket.destroyed) throw new PawlError('invalid', 'the client hung up');
}

function untilLeaderOrTimeout(cluster: Membership): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(finish, LEADER_WAIT_MS);
    const unsubscribe = cluster.onLeadChange(() => cluster.awaitsLeader || finish());
    function finish(): void {
      clearTimeout(timer);
      unsubscribe();
      resolve();
    }
  });
}

/** Holds a read until this node has caught up with what its client has seen. */
export async function catchUp(
  call: Call,
  cluster: Membership,
  unlessGiven: number | 'latest' = 0,
): Promise<void> {
  const { config, offset } = call.node;
  const wanted =
    readParameter(
      MIN_OFFSET,
      MIN_OFFSET_PARAMETER,
      (call.request.query as Record<string, unknown>)[MIN_OFFSET],
    ) ?? unlessGiven;
  if (wanted === 'latest' || wanted > offset) await asWaiter(call, () => cluster.reach(wanted));
  if (Object.hasOwn(config.chains, call.chainName) && call.chain.headsNow().localSafe === null)
    throw new PawlError('unavailable', `this node does not have the start of "${call.chainName}" yet`);
}

/** After the handler, so that the offset covers all that the answer shows. */
export function tellOffset({ reply, node }: Call): void {
  if (!reply.sent) reply.header(OFFSET_HEADER, node.offset);
}
