import type { OutgoingHttpHeaders } from 'node:http';
import cors, { type FastifyCorsOptions } from '@fastify/cors';
import type { Inspection } from '@pawl/inspection';
import type { Commits, Node } from '@pawl/node';
import { BALANCED_HEADER, OFFSET_HEADER, PawlError } from '@pawl/protocol';
import fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { createCapacity, resizeCapacity } from '../backpressure/capacity';
import {
  CONCURRENT_DECODES,
  CONCURRENT_READS,
  CONCURRENT_RECEIPT_READS,
  MAX_HEADER_BYTES,
} from '../backpressure/limits';
import { ReadQueue } from '../backpressure/read-queue';
import { API_ROUTES, PEER_ROUTES } from '../routes';
import { inspectorRoutes } from '../routes/inspector/routes';
import { Feed } from '../streams/feed';
import { Access } from './access';
import type { Reloads, Services } from './call';
import { answerOn } from './closing';
import { toFastifyRoute } from './dispatch';
import { LastingCalls } from './lasting-calls';
import type { Listener } from './listener';
import { Metrics } from './metrics';
import { quoted, refuseMalformed, writeProblem } from './problem';
import type { Route } from './route';
import type { Tokens } from './tokens';

/** What the server is put in front of. */
export interface Served {
  /** Do not keep it, nor `inspection`: a cluster member opens a new node whenever it stops leading. */
  readonly node: Node;
  readonly inspection?: Inspection;
  readonly adminToken: string;
  readonly commits: Commits;
  readonly reloader?: Reloads;
}

export interface Serving {
  readonly app: FastifyInstance;
  /** Call it in the very step in which the node takes a new config, so that no request meets a chain without its tokens. */
  reconfigure(tokens: Tokens): void;
}

/** Puts a node behind a listener. */
export async function serve(
  listener: Listener,
  opened: Served,
  firstTokens: Tokens,
  routes = API_ROUTES,
): Promise<Serving> {
  let tokens = firstTokens;
  const { adminToken, reloader } = opened;
  const { config, logger } = opened.node;
  const loopbackName = listener.isLoopback ? listener.host : null;
  const isPeer = (token: string): boolean => opened.node.cluster?.isPeer(token) ?? false;
  const access = new Access({
    tokens: () => tokens,
    cors: () => opened.node.config.cors,
    adminToken,
    loopbackName,
    isPeer,
  });
  const capacity = createCapacity(config);
  const reads = new ReadQueue(CONCURRENT_READS);
  const metrics = new Metrics(opened, capacity);
  const lasting = new LastingCalls();
  // These are no part of the public API, and so not in OpenAPI.
  const unlisted = [...(await inspectorRoutes(opened)), ...(config.cluster ? PEER_ROUTES : [])];
  const app = await createApp(listener, unlisted, {
    get node() {
      return opened.node;
    },
    routes,
    access,
    capacity,
    reads,
    receiptReads: new ReadQueue(CONCURRENT_RECEIPT_READS),
    decodes: new ReadQueue(CONCURRENT_DECODES),
    feed: new Feed(reads),
    metrics,
    lasting,
    reloader,
  });
  listener.handler = (request, response) => app.routing(request, response);
  listener.server.on('error', ({ message }) =>
    logger.error('A connection was not accepted', { error: message }),
  );
  warnOfOpenChains(listener, opened.node, tokens);

  function reconfigure(next: Tokens): void {
    tokens = next;
    resizeCapacity(capacity, opened.node.config);
    lasting.review();
    warnOfOpenChains(listener, opened.node, tokens);
  }
  return { app, reconfigure };
}

function warnOfOpenChains({ isLoopback }: Listener, { config, logger }: Node, tokens: Tokens): void {
  const open = Object.keys(config.chains).filter(
    (name) => !tokens.chains.get(name)?.submit && !config.chains[name]?.retired,
  );
  if (isLoopback || open.length === 0) return;
  logger.warn('Listening beyond loopback with no submit token: anyone who can connect can submit', {
    chains: open,
    remedy: 'set submitTokenFile or submitTokenEnv',
  });
}

async function createApp(
  { server }: Listener,
  unlisted: readonly Route[],
  services: Services,
): Promise<FastifyInstance> {
  const { access, metrics } = services;

  function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
    reply.hijack();
    if (request.socket.destroyed) return;
    const refusal = explain(services, error, request);
    if (reply.raw.headersSent) return void reply.raw.destroy();
    metrics.countRefusal(refusal.code);
    writeProblem(reply.raw, refusal, reply.getHeaders() as OutgoingHttpHeaders);
  }

  const app = fastify({
    serverFactory: () => server,
    routerOptions: { maxParamLength: MAX_HEADER_BYTES },
    frameworkErrors: (_, request, reply) =>
      refuse(new PawlError('invalid', 'the path is not percent-encoded UTF-8'), request, reply),
    clientErrorHandler: (error, socket) =>
      refuseMalformed(error, socket, answerOn(socket)?.headersSent ?? false),
  });
  // Bodies are left to `readBody`, which reserves room first and takes any content type.
  app.addHttpMethod('POST', { hasBody: false, overrideExisting: true });
  app.setErrorHandler(refuse);
  app.setNotFoundHandler((request, reply) => refuse(noRoute(request), request, reply));
  app.addHook('onRequest', (request, _, done) => done(access.refusalOfHost(request.raw)));

  await app.register(cors, { delegator: (_, use) => use(null, corsFor(services.node.config.cors)) });
  for (const route of [...services.routes, ...unlisted]) app.route(toFastifyRoute(services, route));
  await app.ready();
  return app;
}

function corsFor(origins: readonly string[]): FastifyCorsOptions {
  return {
    origin: origins.length > 0 && [...origins],
    methods: ['GET', 'HEAD', 'POST'],
    exposedHeaders: ['Retry-After', OFFSET_HEADER, BALANCED_HEADER],
    maxAge: 600,
    strictPreflight: false,
  };
}

function noRoute({ method, url }: FastifyRequest): PawlError {
  const path = quoted(url.replace(/\?.*/, ''));
  const advice = /^\/inspector\b/.test(url)
    ? 'a node serves its inspector only with --inspect'
    : '/openapi.json lists them';
  return new PawlError('not_found', `there is no route ${method} ${path}; ${advice}`);
}

function explain({ node }: Services, error: unknown, request: FastifyRequest): PawlError {
  if (error instanceof PawlError) return error;
  if (request.is404) return noRoute(request); // Fastify failed on the body of a method that no route has.
  if (node.stopping) return new PawlError('unavailable', 'the node is shutting down');
  // The route's pattern and not the URL, in which a client may have put a secret.
  const route = `${request.method} ${request.routeOptions.url}`;
  node.logger.error('A request failed', { route, error: (error as Error).stack ?? String(error) });
  return new PawlError('internal', 'the node could not answer; its log has the cause');
}
