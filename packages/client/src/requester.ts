import { MIN_OFFSET, PawlError, type Query } from '@pawl/protocol';
import { backoffMs, isRetriable, sleep } from './backoff';
import { Cluster } from './cluster';
import { SeenOffset } from './seen-offset';
import type { Abortable, ConnectOptions } from './options';
import { readJson, readProblem, retryAfterMs } from './replies';
import { fetchTransport } from './transport/fetch';
import { nodeTransport } from './transport/node';
import type { Reply, Transport } from './transport/transport';

const DEFAULT_RETRY_FOR_MS = 30_000;
const DEFAULT_SILENCE_MS = 10_000;

export interface Call extends Abortable {
  readonly path: string;
  readonly query?: Query;
  /** With a body, the call is a POST. */
  readonly body?: { readonly type: string; readonly bytes: Uint8Array };
  readonly accept?: string;
  readonly admin?: boolean;
  /** How long the node may rightly say nothing, on top of the usual. */
  readonly waitMs?: number;
  readonly retryForMs?: number;
}

function defaultTransport(): Transport {
  const load = (globalThis.process as Partial<NodeJS.Process> | undefined)?.getBuiltinModule;
  return load ? nodeTransport(load) : fetchTransport;
}

/** Gets a call answered by some node. Every route of Pawl is idempotent, so every call may be sent again. */
export class Requester {
  readonly #options: ConnectOptions;
  readonly #cluster: Cluster;
  readonly #seen = new SeenOffset();
  readonly #transport: Transport;

  constructor(options: ConnectOptions, transport = defaultTransport()) {
    if (/[^!-~]/.test(`${options.token ?? ''}${options.adminToken ?? ''}`))
      throw new PawlError('invalid', 'a token must be printable ASCII, without spaces or line ends');
    this.#options = options;
    this.#cluster = new Cluster(options.url);
    this.#transport = transport;
  }

  json<T>(call: Call): Promise<T> {
    return this.request(call, readJson<T>);
  }

  /** What `read` throws is retried like a failure of the request. */
  async request<T>(call: Call, read: (reply: Reply) => Promise<T>): Promise<T> {
    let deadline: number | undefined;
    for (let failures = 1; ; failures++) {
      call.signal?.throwIfAborted();
      let base = this.#cluster.current;
      const minOffset = call.body ? undefined : this.#seen.minOffsetAt(base);
      const path = call.path + queryString({ [MIN_OFFSET]: minOffset, ...call.query });
      let askedMs = 0;
      try {
        let reply = await this.#send(base, path, call);
        if (isRedirect(reply)) {
          await reply.bytes();
          base = this.#cluster.redirected(base, path, reply.header('location') ?? '');
          reply = await this.#send(base, path, call);
        }
        if (reply.status < 300) {
          this.#seen.saw(base, reply);
          return await read(reply);
        }
        askedMs = retryAfterMs(reply);
        const problem = await readProblem(reply, base + call.path);
        throw isRedirect(reply) ? new PawlError('unavailable', `${base} no longer leads`) : problem;
      } catch (error) {
        call.signal?.throwIfAborted();
        if (!isRetriable(error)) throw error;
        const isDown = error.code === 'unavailable';
        if (isDown) this.#cluster.failed(base);
        deadline ??=
          performance.now() + (call.retryForMs ?? this.#options.retryForMs ?? DEFAULT_RETRY_FOR_MS);
        // Each other node gets a try at once. So does a new connection, since a kept one may have gone stale.
        const atOnce = isDown && (failures < this.#cluster.size || (failures === 1 && askedMs === 0));
        const delayMs = atOnce ? 0 : Math.max(askedMs, backoffMs(failures));
        if (!atOnce && performance.now() + delayMs > deadline) throw error;
        await this.pause(error, delayMs, call.signal);
      }
    }
  }

  /** A node ends its streams when it stops or loses touch with its cluster, so the next one is asked. */
  streamEnded(): void {
    this.#cluster.failed(this.#seen.streamedFrom ?? '');
  }

  pause(error: PawlError, delayMs: number, signal: AbortSignal | undefined): Promise<void> {
    this.#options.onRetry?.(error, delayMs);
    return sleep(delayMs, signal);
  }

  #send(base: string, path: string, { body, accept, admin, waitMs = 0, signal }: Call): Promise<Reply> {
    signal?.throwIfAborted();
    const { token, adminToken = token, silenceMs = DEFAULT_SILENCE_MS } = this.#options;
    const bearer = admin ? adminToken : token;
    const headers: Record<string, string> = {};
    if (accept) headers.accept = accept;
    if (body) headers['content-type'] = body.type;
    if (bearer) headers.authorization = `Bearer ${bearer}`;
    const method = body ? 'POST' : 'GET';
    return this.#transport({
      method,
      base,
      path,
      headers,
      body: body?.bytes,
      silenceMs: silenceMs + waitMs,
      signal,
    });
  }
}

function isRedirect({ status }: Reply): boolean {
  return status === 307 || status === 308;
}

function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}
