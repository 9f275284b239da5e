import { joinBytes, MAX_REPLY_BYTES, networkFailure, oversized, silence } from './transport';
import { withPipe, type Outgoing } from './pipe';
import type { Reply, Request, Transport } from './transport';

type Incoming = InstanceType<(typeof import('node:http'))['IncomingMessage']>;

/** Node's own HTTP client, which costs a fraction of its `fetch`. Its agents keep idle connections alive. */
export function nodeTransport(load: NodeJS.Process['getBuiltinModule']): Transport {
  const agents = new Map<string, InstanceType<(typeof import('node:http'))['Agent']>>();

  function begin(request: Request, timeout?: number): Outgoing {
    const { protocol, hostname, port, pathname } = new URL(request.base);
    const http = protocol === 'https:' ? load('node:https') : load('node:http');
    const agent = agents.get(protocol) ?? new http.Agent({ keepAlive: true });
    agents.set(protocol, agent);
    return http.request({
      agent,
      host: hostname.replace(/^\[|\]$/g, ''),
      port,
      // Not through URL, which would resolve a state key named "..".
      path: (pathname === '/' ? '' : pathname) + request.path,
      method: request.method,
      headers: request.headers,
      timeout,
    });
  }

  const plain: Transport = (request) =>
    new Promise((resolve, reject) => {
      const outgoing = begin(request, request.silenceMs);
      // Not through the `signal` option, which stays attached to a socket that is kept alive.
      const abort = (): void => void outgoing.destroy(new Error('aborted'));
      request.signal?.addEventListener('abort', abort);
      outgoing.on('close', () => request.signal?.removeEventListener('abort', abort));
      outgoing.on('timeout', () => outgoing.destroy(silence(request)));
      outgoing.on('error', (error) => reject(networkFailure(request, error)));
      outgoing.on('response', (incoming) => resolve(replyOf(request, incoming)));
      outgoing.end(request.body);
    });
  return withPipe(plain, begin);
}

function replyOf(request: Request, incoming: Incoming): Reply {
  return {
    status: incoming.statusCode ?? 0,
    header: (name) => incoming.headers[name]?.toString(),
    bytes: () =>
      new Promise((resolve, reject) => {
        const parts: Uint8Array[] = [];
        let total = 0;
        incoming.on('data', (part: Uint8Array) => {
          parts.push(part);
          total += part.length;
          if (total > MAX_REPLY_BYTES) incoming.destroy(oversized());
        });
        incoming.on('end', () => resolve(joinBytes(parts)));
        incoming.on('error', (error) => reject(networkFailure(request, error)));
      }),
    async *chunks() {
      try {
        yield* incoming as AsyncIterable<Uint8Array>;
      } catch (error) {
        throw networkFailure(request, error);
      }
    },
  };
}
