import { setMaxListeners } from 'node:events';
import { unescape } from 'node:querystring';
import * as Schema from '@effect/schema/Schema';
import { rootMessage } from '@pawl/journal';
import { printable } from '@pawl/protocol';
import { BaseError, HttpRequestError, RpcRequestError, TimeoutError } from 'viem';
import { getHttpRpcClient } from 'viem/utils';
import { RpcError, type Reply } from './failures';

const TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
const MAX_MESSAGE_LENGTH = 200;
/** A shorter part of a URL, such as `v2`, is no key. */
const MIN_SECRET_LENGTH = 4;

interface Answer {
  readonly result?: unknown;
  /** Some gateways put a bare string here. */
  readonly error?: string | { readonly code?: number; readonly message?: unknown };
}

export type Call = <T, Wire>(
  method: string,
  params: unknown[],
  answer: Schema.Schema<T, Wire>,
  signal: AbortSignal,
) => Promise<T>;

/** Its calls fail with an `RpcError`. */
export function rpcCaller(url: string): Call {
  const target = new URL(url);
  const credentials = basicCredentials(target);
  const secrets = secretsIn(target, credentials);
  // viem would send a password only together with a user's name, and only in Latin-1.
  target.username = target.password = '';
  const client = getHttpRpcClient(target.href, {
    timeout: TIMEOUT_MS,
    maxResponseBodySize: MAX_ANSWER_BYTES,
    fetchOptions: { headers: credentials ? { authorization: `Basic ${credentials}` } : {} },
  });

  return async (method, params, answer, signal) => {
    // Each call that is open listens to the signal, and Node warns of more than ten listeners.
    setMaxListeners(0, signal);
    let response: Reply['response'] = null;
    const failure = (cause: string, code: number | null = null): RpcError => {
      const safe = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), cause);
      return new RpcError(`${method} failed: ${printable(safe.slice(0, MAX_MESSAGE_LENGTH))}`, {
        response,
        code,
      });
    };
    const { result, error } = (await client
      .request({
        body: { method, params },
        fetchOptions: { signal },
        onResponse: (received) => void (response = received),
      })
      .catch((thrown: unknown) => {
        throw thrown instanceof RpcRequestError
          ? failure(thrown.details, thrown.code)
          : failure(causeOf(thrown));
      })) as Answer;
    if (typeof error === 'string') throw failure(error);
    if (error) throw failure(String(error.message), error.code);
    const decoded = Schema.decodeUnknownOption(answer)(result);
    if (decoded._tag === 'None') throw failure('the answer is malformed');
    return decoded.value;
  };
}

/** Empty if the URL has neither a user's name nor a password. */
function basicCredentials({ username, password }: URL): string {
  return username || password ? Buffer.from(unescape(`${username}:${password}`)).toString('base64') : '';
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
function secretsIn(url: URL, credentials: string): string[] {
  const { href, hostname, username, password, pathname, searchParams } = url;
  const parts = [href, hostname, username, password, ...pathname.split('/'), ...searchParams.values()];
  return [credentials, ...parts, ...parts.map(unescape)].filter((part) => part.length >= MIN_SECRET_LENGTH);
}
