// What a node in a cluster does to requests that a single node simply serves. docs/cluster.md has the rules.
import type { Membership } from '@pawl/node';
import { MIN_OFFSET, MIN_OFFSET_PARAMETER, OFFSET_HEADER, PawlError } from '@pawl/protocol';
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
