import { DEFAULT_WAIT_MS, PawlError, toUtf8 } from '@pawl/protocol';
import type { AdminRoutes, NodeRoutes } from './chain';
import type { Abortable } from './options';
import { readText } from './replies';
import type { Call } from './requester';
import type { Session } from './session';

/** An app may take 30 s to load, and its `migrate` a minute. */
const RELOAD_MS = 120_000;

export function nodeRoutes(session: Session): NodeRoutes {
  const { requester } = session;
  async function answers(
    name: 'checkHealth' | 'checkReadiness',
    { signal, role }: Parameters<NodeRoutes['isReady']>[0] = {},
  ): Promise<boolean> {
    try {
      await requester.request({ ...session.call(name, { role }, signal), retryForMs: 0 }, readText);
      return true;
    } catch (error) {
      if (error instanceof PawlError && error.status >= 500) return false;
      throw error;
    }
  }

  return {
    chains: async ({ signal } = {}) => (await session.get('listChains', {}, signal)).chains,
    status: ({ signal } = {}) => session.get('getStatus', {}, signal),
    isHealthy: (options) => answers('checkHealth', options),
    isReady: (options) => answers('checkReadiness', options),
    metrics: ({ signal } = {}) => requester.request(session.call('getMetrics', {}, signal), readText),
    openapi: ({ signal } = {}) => requester.json(session.call('getOpenApi', {}, signal)),
    rpc: (method, params = [], { signal } = {}) =>
      requester.json({
        ...session.call('rpc', {}, signal),
        body: jsonBody({ jsonrpc: '2.0', id: 1, method, params }),
      }),
  };
}

export function adminRoutes(session: Session): AdminRoutes {
  const { requester } = session;
  const waitMs = DEFAULT_WAIT_MS;

  async function post(
    name: 'pause' | 'resume' | 'flush' | 'settle' | 'transfer',
    body: object,
    { signal }: Abortable = {},
  ): Promise<void> {
    await requester.request({ ...session.call(name, {}, signal), waitMs, body: jsonBody(body) }, readText);
  }

  return {
    pause: (options) => post('pause', {}, options),
    resume: (options) => post('resume', {}, options),
    flush: (options) => post('flush', {}, options),
    settle: (blocks, options) => post('settle', blocks, options),
    reload: ({ signal } = {}) =>
      requester.json({ ...session.call('reload', {}, signal), waitMs: RELOAD_MS, body: jsonBody({}) }),
    transfer: (to, options) => post('transfer', { to }, options),
    async *backup({ signal } = {}) {
      const call = { ...session.call('backup', {}, signal), waitMs };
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
