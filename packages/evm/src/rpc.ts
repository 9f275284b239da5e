import { setMaxListeners } from 'node:events';
import * as Schema from '@effect/schema/Schema';
import { rootMessage } from '@pawl/journal';
import { printable } from '@pawl/protocol';
import { BaseError, HttpRequestError, RpcRequestError, TimeoutError } from 'viem';
import { getHttpRpcClient } from 'viem/utils';

const TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
const MAX_MESSAGE_LENGTH = 200;
/** A shorter part of a URL, such as `v2`, is no key. */
const MIN_SECRET_LENGTH = 4;
/** How geth, and Besu and Erigon, say that they cannot yet resolve a tag. Others answer null. */
const UNRESOLVED_TAG_CODES = [-32000, -39001];

/** A call that failed. Its message holds no part of the URL. */
export class RpcError extends Error {
  override readonly name = 'RpcError';

  constructor(
    message: string,
    /** Null unless the node itself refused. */
    readonly code: number | null = null,
    /** Null unless HTTP reported the failure. */
    readonly status: number | null = null,
  ) {
    super(message);
  }
}

/** For a request for the `safe` or `finalized` block that failed: null if the node only has none yet. */
export function unlessUnresolved(error: unknown): null {
  if (error instanceof RpcError && UNRESOLVED_TAG_CODES.includes(error.code ?? 0)) return null;
  throw error;
}

interface Answer {
  readonly result?: unknown;
  /** Some gateways put a bare string here. */
  readonly error?: string | { readonly code?: number; readonly message?: unknown };
}

/** A `signal` here takes the place of the caller's own. */
export type Call = <T, Wire>(
  method: string,
  params: unknown[],
  answer: Schema.Schema<T, Wire>,
  signal?: AbortSignal,
) => Promise<T>;

export function rpcCaller(url: string, ownSignal?: AbortSignal): Call {
  const client = getHttpRpcClient(url, { timeout: TIMEOUT_MS, maxResponseBodySize: MAX_ANSWER_BYTES });
  const secrets = secretsIn(new URL(url));

  return async (method, params, answer, signal = ownSignal) => {
    const failure = (cause: string, code?: number, status?: number): RpcError => {
      const safe = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), cause);
      return new RpcError(`${method} failed: ${printable(safe.slice(0, MAX_MESSAGE_LENGTH))}`, code, status);
    };
    // Calls listen to it only while they last, but there may be more of them than Node's warning allows.
    if (signal) setMaxListeners(0, signal);
    const response = await client
      .request({ body: { method, params }, fetchOptions: { signal } })
      .catch((thrown: unknown) => {
        if (thrown instanceof RpcRequestError) throw failure(thrown.details, thrown.code, thrown.status);
        throw failure(
          causeOf(thrown),
          undefined,
          thrown instanceof HttpRequestError ? thrown.status : undefined,
        );
      });
    const { result, error } = response as Answer;
    if (typeof error === 'string') throw failure(error);
    if (error) throw failure(String(error.message), error.code);
    const decoded = Schema.decodeUnknownOption(answer)(result);
    if (decoded._tag === 'None') throw failure('the answer is malformed');
    return decoded.value;
  };
}

/** Never viem's own message, which holds the URL. */
function causeOf(error: unknown): string {
  if (error instanceof TimeoutError) return `no answer in ${TIMEOUT_MS / 1000} s`;
  if (error instanceof HttpRequestError && error.status) return `HTTP ${error.status}`;
  if (!(error instanceof BaseError)) return rootMessage(error);
  const { code, name, message } = error.walk() as NodeJS.ErrnoException;
  if (name === 'SyntaxError') return 'the answer is not JSON';
  if (message.startsWith('Invalid JSON-RPC')) return 'the answer is not JSON-RPC';
  return code ?? error.shortMessage;
}

/** Providers put a key in any of these places, and some repeat it in their errors. */
function secretsIn({ href, hostname, username, password, pathname, searchParams }: URL): string[] {
  const parts = [href, hostname, username, password, ...pathname.split('/'), ...searchParams.values()];
  return parts.filter((part) => part.length >= MIN_SECRET_LENGTH);
}
