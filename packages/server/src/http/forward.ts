// A member with `cluster.forwardWrites` passes a write to its leader. docs/load-balancers.md has the rules.
import { once } from 'node:events';
import http, { type ClientRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { DEFAULT_WAIT_MS, MAX_WAIT_MS, PawlError } from '@pawl/protocol';
import { FORWARD_GRACE_MS, FORWARD_SILENCE_MS, IDLE_CONNECTION_MS } from '../backpressure/limits';
import { roomForUnreadBody } from '../backpressure/unread';
import type { Call } from './call';
import { only, passAnswerOn } from './forwarded-answer';
import { onGone } from './hang-up';
import type { ForwardOutcome } from './metrics';
import { writeProblem } from './problem';

/** Marks a request that a member has forwarded. No other forwards it again, so stale views cannot make a loop. */
const FORWARDED_HEADER = 'pawl-forwarded';

/** All that a node reads of a write's headers. Cookies and the like stay behind. */
const REQUEST_HEADERS = [
  'accept',
  'authorization',
  'content-encoding',
  'content-length',
  'content-type',
  'origin',
];

/** An idle connection is closed here well before the leader would close it. */
const POOLING = { keepAlive: true, timeout: IDLE_CONNECTION_MS / 2 };
const AGENTS = { http: new http.Agent(POOLING), https: new https.Agent(POOLING) };

export interface Forwarding {
  /** For a request whose own body has been read already. */
  readonly body?: string;
  /** The leader answers this request after it has stopped leading. */
  readonly outlastsLead?: boolean;
}

export function mayForward({ node, request }: Call): boolean {
  return node.config.cluster?.forwardWrites === true && !request.headers[FORWARDED_HEADER];
}

/** Answers the call with the leader's answer, or else with 503. It sends the request once, and only to `leader`. */
export function forward(call: Call, leader: string, forwarding: Forwarding): void {
  const { capacity, metrics } = call.services;
  const slot = capacity.forwardedWrites.take(call.chainName, 1);
  onGone(call.reply.raw, slot.release);
  const room = roomForUnreadBody(call);
  onGone(call.reply.raw, room.release);
  const upstream = send(call, leader, forwarding).once('finish', room.release);
  call.reply.hijack();
  void relay(call, leader, upstream, forwarding).then((outcome) => metrics.countForwarded(outcome));
}

/** The body is streamed as it came, so the leader alone checks its token, its size and its encoding. */
function send(call: Call, leader: string, { body }: Forwarding): ClientRequest {
  const { request, reply } = call;
  const target = new URL(leader);
  const isSecure = target.protocol === 'https:';
  const upstream = (isSecure ? https : http).request(target, {
    agent: isSecure ? AGENTS.https : AGENTS.http,
    method: 'POST',
    // A request line may name a host, which a proxy in front of the leader would go by.
    path: target.pathname.replace(/\/$/, '') + request.url.replace(/^\w+:\/\/[^/]*/, ''),
    headers: {
      ...only(request.headers, REQUEST_HEADERS),
      ...(body === undefined ? expectation(request.headers) : { 'content-length': Buffer.byteLength(body) }),
      [FORWARDED_HEADER]: 'true',
    },
    timeout: FORWARD_SILENCE_MS + rightfulWaitMs(call),
  });
  if (body !== undefined) return upstream.end(body);
  // A caller may never send its body, and only the headers let the leader refuse its token or its pace.
  upstream.flushHeaders();
  return request.raw.pipe(upstream.once('continue', () => reply.raw.writeContinue()));
}

function expectation({ expect }: IncomingHttpHeaders): { expect?: string } {
  return expect?.toLowerCase() === '100-continue' ? { expect } : {};
}

/** How long a healthy leader may say nothing to this request, on top of the usual. */
function rightfulWaitMs({ request, node, chainName }: Call): number {
  if (request.routeOptions.url?.startsWith('/v1/admin/')) return DEFAULT_WAIT_MS;
  const { wait, timeoutMs } = request.query as Record<string, unknown>;
  const askedMs = Math.min(Math.abs(Number(timeoutMs)) || DEFAULT_WAIT_MS, MAX_WAIT_MS);
  const { windowMs = 0, holdMs = 0 } = node.config.chains[chainName]?.mempool ?? {};
  return (wait === undefined ? 0 : askedMs) + windowMs + holdMs;
}

async function relay(
  call: Call,
  leader: string,
  upstream: ClientRequest,
  { outlastsLead }: Forwarding,
): Promise<ForwardOutcome> {
  const { request, reply, services } = call;
  const response = reply.raw;
  let cause: Error | undefined;
  const giveUp = (reason: string): void => void upstream.destroy((cause ??= new Error(reason)));
  upstream
    .on('error', (error) => (cause ??= error))
    .on('timeout', () => giveUp('it was silent for too long'));
  onGone(response, () => giveUp('the caller hung up'));
  const unwatch = outlastsLead ? null : whenLeaderChanges(call, leader, giveUp);
  try {
    const [answer] = (await once(upstream, 'response')) as [IncomingMessage];
    request.raw.unpipe(upstream);
    await passAnswerOn(call, answer);
    return 'answered';
  } catch (error) {
    request.raw.unpipe(upstream);
    if (request.socket.destroyed) return 'abandoned';
    const { message, code } = (cause ?? error) as NodeJS.ErrnoException;
    const detail = `the leader ${leader} did not answer (${message || code}); send the same request again`;
    if (response.headersSent) response.destroy();
    else
      writeProblem(
        response,
        new PawlError('unavailable', detail),
        reply.getHeaders() as http.OutgoingHttpHeaders,
      );
    services.metrics.countRefusal('unavailable');
    return 'failed';
  } finally {
    unwatch?.();
    upstream.destroy(); // A connection whose exchange is complete has gone back to the pool by now.
  }
}

/** A frozen leader resets no connection, but it does lose its lease. An answer may be on its way, hence the grace. */
function whenLeaderChanges(
  { node: { cluster } }: Call,
  leader: string,
  giveUp: (reason: string) => void,
): () => void {
  let timer: NodeJS.Timeout | undefined;
  function check(): void {
    if (cluster?.leaderElsewhere !== leader)
      timer ??= setTimeout(giveUp, FORWARD_GRACE_MS, 'this node no longer follows it');
  }
  const unsubscribe = cluster?.onLeadChange(check);
  return () => (unsubscribe?.(), clearTimeout(timer));
}
