// A command belongs to the node that sequences. Tokens are left to that node to check.
import type { OutgoingHttpHeaders } from 'node:http';
import { PawlError } from '@pawl/protocol';
import type { Call } from './call';
import { writeProblem } from './problem';
import type { Route } from './route';

/** With the code that a client which follows no redirect should take it for. */
class Redirect extends PawlError {
  override readonly status = 307;
}

/** Answers 307 if another member leads the cluster, or if the request is a submit to a mirror. */
export function sendElsewhere(call: Call, { method, access, ownNode }: Route): boolean {
  if (method !== 'POST' || ownNode || (access !== 'submit' && access !== 'admin')) return false;
  const { node, request, chainName } = call;
  if (sendToLeader(call)) return true;
  const source = access === 'submit' ? node.sourceOf(chainName) : null;
  if (!source) return false;
  const path = request.url.replace(/^\/v1\/chains\/[^/]+/, `/v1/chains/${source.chain}`);
  return redirect(call, source.url + path, `this node is a mirror; ${source.url} is its source`);
}

export function sendToLeader(call: Call): boolean {
  const leader = call.node.cluster?.leaderElsewhere;
  return !!leader && redirect(call, leader + call.request.url, `this node does not lead; ${leader} does`);
}

function redirect({ reply }: Call, location: string, detail: string): true {
  const headers = { ...reply.getHeaders(), location } as OutgoingHttpHeaders;
  reply.hijack();
  writeProblem(reply.raw, new Redirect('unavailable', detail), headers);
  return true;
}
