// What a node in a cluster does to requests that a single node simply serves. docs/cluster.md has the rules.
import type { OutgoingHttpHeaders } from 'node:http';
import type { Membership } from '@pawl/node';
import { MIN_OFFSET, MIN_OFFSET_PARAMETER, OFFSET_HEADER, PawlError } from '@pawl/protocol';
import { asWaiter } from '../backpressure/waiting';
import type { Call } from './call';
import { readParameter } from './parameters';
import { writeProblem } from './problem';
import type { Route } from './route';

/** With the code that a client which follows no redirect should take it for. */
class Redirect extends PawlError {
  override readonly status = 307;
}

export function isCommand({ method, access }: Route): boolean {
  return method === 'POST' && (access === 'submit' || access === 'admin');
}

/** Answers 307 if another node leads. Tokens are left to that node to check. */
export function sendToLeader({ request, reply }: Call, { leaderElsewhere }: Membership): boolean {
  if (leaderElsewhere === null) return false;
  const headers = { ...reply.getHeaders(), location: leaderElsewhere + request.url } as OutgoingHttpHeaders;
  reply.hijack();
  writeProblem(
    reply.raw,
    new Redirect('unavailable', `this node does not lead; ${leaderElsewhere} does`),
    headers,
  );
  return true;
}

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
