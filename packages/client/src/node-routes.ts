import { DEFAULT_WAIT_MS, PawlError, toUtf8, type ChainInfo } from '@pawl/protocol';
import type { AdminRoutes, NodeRoutes } from './chain';
import type { Abortable } from './options';
import { readText } from './replies';
import type { Call } from './requester';
import type { Session } from './session';

export function nodeRoutes({ requester }: Session): NodeRoutes {
  async function answers(path: string, options?: Abortable): Promise<boolean> {
    try {
      await requester.request({ path, retryForMs: 0, signal: options?.signal }, readText);
      return true;
    } catch (error) {
      if (error instanceof PawlError && error.status >= 500) return false;
      throw error;
    }
  }

  return {
    chains: async ({ signal } = {}) =>
      (await requester.json<{ chains: ChainInfo[] }>({ path: '/v1/chains', signal })).chains,
    status: ({ signal } = {}) => requester.json({ path: '/v1/status', signal }),
    isHealthy: (options) => answers('/healthz', options),
    isReady: (options) => answers('/readyz', options),
    metrics: ({ signal } = {}) => requester.request({ path: '/metrics', signal }, readText),
    openapi: ({ signal } = {}) => requester.json({ path: '/openapi.json', signal }),
    rpc: (method, params = [], { signal } = {}) =>
      requester.json({ path: '/rpc', body: jsonBody({ jsonrpc: '2.0', id: 1, method, params }), signal }),
  };
}

export function adminRoutes({ requester, name }: Session): AdminRoutes {
  const admin = { admin: true, waitMs: DEFAULT_WAIT_MS };

  async function post(action: string, body: object, { signal }: Abortable = {}): Promise<void> {
    const path = `/v1/admin/chains/${encodeURIComponent(name)}/${action}`;
    await requester.request({ ...admin, path, body: jsonBody(body), signal }, readText);
  }

  return {
    pause: (options) => post('pause', {}, options),
    resume: (options) => post('resume', {}, options),
    flush: (options) => post('flush', {}, options),
    settle: (blocks, options) => post('settle', blocks, options),
    async *backup({ signal } = {}) {
      const call = { ...admin, path: '/v1/admin/backup', signal };
      try {
        yield* await requester.request(call, (reply) => Promise.resolve(reply.chunks()));
      } finally {
        signal?.throwIfAborted();
      }
    },
  };
}

function jsonBody(value: object): Call['body'] {
  return { type: 'application/json', bytes: toUtf8(JSON.stringify(value)) };
}
