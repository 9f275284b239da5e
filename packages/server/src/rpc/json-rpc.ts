// https://www.jsonrpc.org/specification
import * as ArrayFormatter from '@effect/schema/ArrayFormatter';
import * as Schema from '@effect/schema/Schema';
import { NotPolled } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import type { Call } from '../http/call';
import { mayForward } from '../http/forward';
import { quoted } from '../http/problem';

const MAX_BATCH = 100;
export const CODES = { parse: -32700, request: -32600, method: -32601, params: -32602, unavailable: -32002 };

export class RpcError extends Error {
  override readonly name = 'RpcError';

  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Method {
  run(call: Call, params: unknown): Promise<unknown>;
  /** The code for "cannot tell now", which a method's clients must not take for a verdict. */
  readonly unavailableCode: number;
}
export type Methods = ReadonlyMap<string, Method>;

export function method<Params, Wire>(
  schema: Schema.Schema<Params, Wire>,
  run: (call: Call, params: Params) => Promise<unknown>,
  unavailableCode: number = CODES.unavailable,
): Method {
  const decode = Schema.decodeUnknownEither(schema);
  const decodeAndRun: Method['run'] = (call, params) => {
    const decoded = decode(params);
    if (decoded._tag === 'Right') return run(call, decoded.right);
    const { path = [], message = '' } = ArrayFormatter.formatErrorSync(decoded.left)[0] ?? {};
    throw new RpcError(
      CODES.params,
      `${['params', ...path.map(String)].join('.')}: ${message.slice(0, 200)}`,
    );
  };
  return { run: decodeAndRun, unavailableCode };
}

const isRequest = Schema.is(
  Schema.Struct({
    jsonrpc: Schema.Literal('2.0'),
    method: Schema.String,
    params: Schema.optional(Schema.Unknown),
    id: Schema.optional(Schema.Union(Schema.String, Schema.Number, Schema.Null)),
  }),
);

/** The answer to a request or a batch, or nothing if it held only notifications. */
export async function answerRpc(call: Call, methods: Methods): Promise<object | undefined> {
  let body: unknown;
  try {
    body = await call.json();
  } catch (error) {
    if (error instanceof PawlError && error.code === 'invalid')
      return failure(null, CODES.parse, error.detail);
    throw error;
  }
  if (!Array.isArray(body)) return answerOne(call, methods, body);
  if (body.length === 0 || body.length > MAX_BATCH)
    return failure(null, CODES.request, `a batch holds from 1 to ${MAX_BATCH} requests`);
  const answers: object[] = [];
  for (const request of body) {
    const answer = await answerOne(call, methods, request);
    if (answer) answers.push(answer);
  }
  return answers.length > 0 ? answers : undefined;
}

async function answerOne(call: Call, methods: Methods, request: unknown): Promise<object | undefined> {
  if (!isRequest(request))
    return failure(null, CODES.request, 'a request is {"jsonrpc": "2.0", "id", "method", "params"}');
  const { id } = request;
  // Every method only reads, so a notification has nothing to do.
  if (id === undefined) return undefined;
  const found = methods.get(request.method);
  if (!found) return failure(id, CODES.method, `there is no method ${quoted(request.method)}`);
  try {
    return { jsonrpc: '2.0', id, result: await found.run(call, request.params ?? []) };
  } catch (error) {
    if (error instanceof RpcError) return failure(id, error.code, error.message);
    const leader = call.node.cluster?.leaderElsewhere;
    if (error instanceof NotPolled && leader) {
      // A redirect to another host loses a token, and a page's origin.
      const { authorization, origin } = call.request.headers;
      if (mayForward(call) || (authorization ?? origin) === undefined) throw error;
      return failure(id, found.unavailableCode, `${error.detail}; ask ${leader}`);
    }
    if (error instanceof PawlError && error.code === 'unavailable')
      return failure(id, found.unavailableCode, error.detail);
    throw error;
  }
}

function failure(id: string | number | null, code: number, message: string): object {
  return { jsonrpc: '2.0', id, error: { code, message } };
}
