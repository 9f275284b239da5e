// A command belongs to the node that sequences. Tokens are left to that node to check.
import type { OutgoingHttpHeaders } from 'node:http';
import { PawlError } from '@pawl/protocol';
import type { Call } from './call';
import { forward, mayForward, type Forwarding } from './forward';
import { writeProblem } from './problem';
import type { Route } from './route';

/** With the code that a client which follows no redirect should take it for. */
class Redirect extends PawlError {
  override readonly status = 307;
}

export function isCommand({ method, access, ownNode }: Route): boolean {
  return method === 'POST' && !ownNode && (access === 'submit' || access === 'admin');
}

/** Takes the request off this node's hands if another member leads the cluster, or if it is a submit to a mirror. */
export function sendElsewhere(call: Call, route: Route): boolean {
  if (!isCommand(route)) return false;
  const { node, request, chainName } = call;
  // A pipe's answers name no offset, so its client would take this node for one that has all that it has written.
  const forwarding = route.name === 'pipe' ? null : { outlastsLead: route.name === 'transfer' };
  if (sendToLeader(call, forwarding)) return true;
  const source = route.access === 'submit' ? node.sourceOf(chainName) : null;
  if (!source) return false;
  const path = request.url.replace(/^\/v1\/chains\/[^/]+/, `/v1/chains/${source.chain}`);
  return redirect(call, source.url + path, `this node is a mirror; ${source.url} is its source`);
}

/** Forwards the request if this member does that, and `forwarding` is not null. Otherwise it answers 307. */
export function sendToLeader(call: Call, forwarding: Forwarding | null = {}): boolean {
  const leader = call.node.cluster?.leaderElsewhere;
  if (!leader) return false;
  if (!forwarding || !mayForward(call))
    return redirect(call, leader + call.request.url, `this node does not lead; ${leader} does`);
  forward(call, leader, forwarding);
  return true;
}

function redirect({ reply }: Call, location: string, detail: string): true {
  const headers = { ...reply.getHeaders(), location } as OutgoingHttpHeaders;
  reply.hijack();
  writeProblem(reply.raw, new Redirect('unavailable', detail), headers);
  return true;
}
