import * as Schema from '@effect/schema/Schema';
import { ChainInfoSchema, NodeStatusSchema, PawlError, type ActorStatus } from '@pawl/protocol';
import type { Call } from '../call';
import { requireInTouch } from '../cluster';
import { METRICS_TYPE } from '../metrics';
import { describeApi } from '../openapi';
import { json, JSON_TYPE, route, type Route } from '../route';

const Fine = Schema.Struct({ ok: Schema.Literal(true) });

function sees(call: Call, chain: string | null): boolean {
  return chain === null || call.may('read-or-submit', chain);
}

/** The node as a whole. Anyone may ask, and is told only of the chains that they have a right to. */
export const nodeRoutes: Route[] = [
  route({
    name: 'listChains',
    summary: 'The chains that the caller may see.',
    method: 'GET',
    path: '/v1/chains',
    access: 'public',
    answer: json(Schema.Struct({ chains: Schema.Array(ChainInfoSchema) })),
    async handle(call) {
      const names = call.node.chainNames.filter((name) => sees(call, name));
      return { chains: await Promise.all(names.map((name) => call.node.chain(name).info())) };
    },
  }),

  route({
    name: 'getStatus',
    summary: "Watermarks, chains and heads, and each actor's state, mailbox, lag and restarts.",
    method: 'GET',
    path: '/v1/status',
    access: 'public',
    answer: json(NodeStatusSchema),
    handle(call) {
      const status = call.node.status();
      const seesAll = call.node.chainNames.every((name) => sees(call, name));
      // The error of an actor that serves all chains may be about any of them.
      const redact = (actor: ActorStatus): ActorStatus =>
        actor.chain === null && !seesAll ? { ...actor, error: null } : actor;
      return {
        ...status,
        chains: status.chains.filter(({ name }) => sees(call, name)),
        actors: status.actors.filter(({ chain }) => sees(call, chain)).map(redact),
      };
    },
  }),

  route({
    name: 'checkHealth',
    summary: 'Whether the process answers.',
    method: 'GET',
    path: '/healthz',
    access: 'public',
    answer: json(Fine),
    handle: () => ({ ok: true }),
  }),

  route({
    name: 'checkReadiness',
    summary:
      '503 while the node starts or stops, is out of touch with its cluster, or an actor keeps failing.',
    method: 'GET',
    path: '/readyz',
    access: 'public',
    answer: json(Fine),
    handle(call) {
      if (call.node.stopping) throw new PawlError('unavailable', 'the node is shutting down');
      if (call.node.cluster) requireInTouch(call.node.cluster);
      const { actors } = call.node.status();
      const failed = actors.filter(({ health }) => health === 'failed');
      if (failed.length === 0) return { ok: true };
      const names = failed.map(({ actor, chain }) =>
        sees(call, chain) ? `the ${actor}${chain === null ? '' : ` of "${chain}"`}` : 'an actor',
      );
      throw new PawlError('unavailable', `${[...new Set(names)].join(' and ')} failed; see /v1/status`);
    },
  }),

  route({
    name: 'getMetrics',
    summary: 'Metrics for Prometheus.',
    method: 'GET',
    path: '/metrics',
    access: 'public',
    answer: { [METRICS_TYPE]: 'The text exposition format.' },
    handle: (call) => call.services.metrics.render((chain) => sees(call, chain)),
  }),

  route({
    name: 'getOpenApi',
    summary: 'This document.',
    method: 'GET',
    path: '/openapi.json',
    access: 'public',
    answer: { [JSON_TYPE]: Schema.Record({ key: Schema.String, value: Schema.Unknown }) },
    handle: ({ services }) => describeApi(services.routes),
  }),
];
