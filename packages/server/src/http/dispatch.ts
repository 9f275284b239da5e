import { Readable } from 'node:stream';
import { BALANCED_HEADER, EVENT_STREAM_TYPE, PawlError } from '@pawl/protocol';
import type { FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import { LARGE_ANSWER_BYTES } from '../backpressure/limits';
import { countUntilTaken, lackOfRoom } from '../backpressure/unsent';
import { Call, type Services } from './call';
import { awaitLeader, catchUp, tellOffset } from './cluster';
import { readParameter } from './parameters';
import { isCommand, sendElsewhere } from './redirect';
import type { Route } from './route';

type Given = Readonly<Record<string, string | undefined>>;

/** The one way from a row of the table to fastify: access first, then the chain, the parameters and the handler. */
export function toFastifyRoute(services: Services, route: Route): RouteOptions {
  const [answerType] = Object.keys(route.answer);
  const namesChain = route.path.includes('{chain}');
  const isLasting = answerType === EVENT_STREAM_TYPE || ['pipe', 'backup'].includes(route.name);
  const parameters = Object.entries(route.parameters ?? {}).map(([name, parameter]) => {
    const inPath = route.path.includes(`{${name}*}`) ? '*' : route.path.includes(`{${name}}`) && name;
    return { name, parameter, inPath };
  });

  async function handler(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const path = request.params as Given;
    const { cluster, config } = services.node;
    if (config.cluster?.forwardWrites) reply.header(BALANCED_HEADER, 'true');
    // The wait has a call of its own, since the member may open another node meanwhile.
    if (isCommand(route) && cluster?.awaitsLeader)
      await awaitLeader(new Call(services, request, reply, path.chain ?? ''), cluster);
    const call = new Call(services, request, reply, path.chain ?? '');
    if (sendElsewhere(call, route)) return undefined;
    services.access.require(request.raw, route.access, call.chainName);
    if (namesChain) call.node.chain(call.chainName);
    if (isLasting) services.lasting.add(call, route.access);
    const values: Record<string, unknown> = {};
    for (const { name, parameter, inPath } of parameters)
      values[name] = readParameter(name, parameter, inPath ? path[inPath] : (request.query as Given)[name]);
    if (cluster && route.method === 'GET') await catchUp(call, cluster);

    reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
    if (answerType) reply.type(answerType);
    async function answer(): Promise<unknown> {
      try {
        return encode(call, await route.handle(call, values as never));
      } catch (error) {
        throw call.node.refusalFor(error);
      } finally {
        if (cluster) tellOffset(call);
      }
    }
    return route.large ? inTurn(call, answer) : answer();
  }

  const url = route.path.replace(/\{\w+\*\}/, '*').replace(/\{(\w+)\}/g, ':$1');
  return { method: route.method, url, handler };
}

function inTurn(call: Call, answer: () => Promise<unknown>): Promise<unknown> {
  const { reads, capacity } = call.services;
  const place = capacity.queuedReads.take(call.chainName, 1);
  return reads.run(call.chainName, () => {
    place.release();
    if (call.request.socket.destroyed) throw new PawlError('invalid', 'the client hung up');
    const refusal = lackOfRoom(call);
    if (refusal) throw refusal;
    return answer();
  });
}

function encode(call: Call, answer: unknown): unknown {
  const { reply } = call;
  if (reply.sent) return undefined;
  if (answer === undefined) return (reply.code(204).removeHeader('content-type'), '');
  if (answer instanceof Readable) return answer;
  const payload = typeof answer === 'string' || ArrayBuffer.isView(answer) ? answer : JSON.stringify(answer);
  if (typeof payload === 'string' && payload.length <= LARGE_ANSWER_BYTES) return payload;
  const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload;
  if (bytes.byteLength > LARGE_ANSWER_BYTES) countUntilTaken(call, bytes.byteLength);
  return bytes;
}
