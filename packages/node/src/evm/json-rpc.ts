import { unescape } from 'node:querystring';
import { printable } from '@pawl/protocol';

const TIMEOUT_MS = 10_000;
const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;
const MAX_QUOTE_LENGTH = 200;

/** A call that failed. Unlike viem's errors, it holds no part of the URL. */
export class RpcFailure extends Error {
  override readonly name = 'RpcFailure';

  constructor(
    message: string,
    /** The JSON-RPC error code, if the node gave one. */
    readonly code: number | null,
    readonly status: number | null,
  ) {
    super(message);
  }
}

export type RpcCall = (method: string, params: readonly unknown[], signal: AbortSignal) => Promise<unknown>;

interface Cause {
  readonly name?: string;
  readonly code?: unknown;
  readonly status?: number;
  readonly details?: string;
  readonly cause?: Cause;
}

export function rpcCaller(url: string, timeout: number = TIMEOUT_MS): RpcCall {
  const quote = quoter(url);

  function describe({ name, code, status, details, cause }: Cause): string {
    if (typeof code === 'number') return `error ${code}: ${quote(details ?? '')}`;
    if (name === 'TimeoutError') return `no answer within ${timeout} ms`;
    if (name === 'ResponseBodyTooLargeError') return `an answer of more than ${MAX_RESPONSE_BYTES} bytes`;
    if (status !== undefined) return `HTTP status ${status}`;
    if (cause?.name === 'TypeError') return `no connection (${quote(String(cause.cause?.code ?? 'failed'))})`;
    return 'an answer that is not JSON-RPC';
  }

  return async (method, params, signal) => {
    const { getHttpRpcClient } = await import('./viem');
    const fail = (cause: Cause): never => {
      const code = typeof cause.code === 'number' ? cause.code : null;
      throw new RpcFailure(`${method} got ${describe(cause)}`, code, cause.status ?? null);
    };
    const { result, error } = (await getHttpRpcClient(url, {
      timeout,
      maxResponseBodySize: MAX_RESPONSE_BYTES,
    })
      // A signal of its own, since many calls at once would put too many listeners on the caller's.
      .request({ body: { method, params }, fetchOptions: { signal: AbortSignal.any([signal]) } })
      .catch(fail)) as { result?: unknown; error?: { code?: unknown; message?: unknown } | null };
    return error ? fail({ code: error.code, details: String(error.message) }) : result;
  };
}

/** Makes a node's own words safe to show. Providers echo the API key that they reject. */
function quoter(url: string): (text: string) => string {
  const { hostname, username, password, pathname, search } = new URL(url);
  const parts = [username, password, pathname, search].flatMap((part) => part.split(/[/?&=]/));
  const secrets = [url, hostname, ...parts, ...parts.map((part) => unescape(part))]
    .filter((part) => part.length >= 4)
    .sort((a, b) => b.length - a.length);
  return (text) =>
    printable(
      secrets.reduce((rest, secret) => rest.replaceAll(secret, '…'), text).slice(0, MAX_QUOTE_LENGTH),
    );
}
