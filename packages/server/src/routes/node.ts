import { WITNESS_STREAM } from '@pawl/node';
import { PawlError, type ActorStatus, type ObjectStoreStatus } from '@pawl/protocol';
import type { Call } from '../http/call';
import { requireInTouch } from '../http/cluster';
import { describeApi } from '../http/openapi';
import type { Handlers } from '../http/route';

function sees(call: Call, chain: string | null): boolean {
  return chain === null || call.may('read-or-submit', chain);
}

/** Its trouble may name a file of any chain. */
function redactStore(call: Call, store: ObjectStoreStatus): ObjectStoreStatus {
  return {
    ...store,
    pending: store.pending.filter(({ chain }) => sees(call, chain)),
    trouble: store.trouble && 'the cause is shown to those who may read every chain',
  };
}

/** The node as a whole. Anyone may ask, and is told only of the chains that they have a right to. */
export const nodeHandlers = {
  async listChains(call) {
    const names = call.node.chainNames.filter((name) => sees(call, name));
    return { chains: await Promise.all(names.map((name) => call.node.chain(name).info())) };
  },
  getStatus(call) {
    const status = call.node.status();
    const seesAll = call.node.chainNames.every((name) => sees(call, name));
    // The error of an actor that serves all chains may be about any of them.
    const redact = (actor: ActorStatus): ActorStatus =>
      (actor.chain === null || actor.chain === WITNESS_STREAM) && !seesAll
        ? { ...actor, error: null, lastCrash: null }
        : actor;
    return {
      ...status,
      chains: status.chains.filter(({ name }) => sees(call, name)),
      actors: status.actors.filter(({ chain }) => sees(call, chain)).map(redact),
      // A witness may cosign a guarded chain that this node mirrors.
      ...(status.witness && !seesAll && { witness: { ...status.witness, logs: [] } }),
      ...(status.objectStore && !seesAll && { objectStore: redactStore(call, status.objectStore) }),
    };
  },
  checkHealth: () => ({ ok: true }),
  checkReadiness(call, { role }) {
    if (call.node.stopping) throw new PawlError('unavailable', 'the node is shutting down');
    if (call.node.cluster) requireInTouch(call.node.cluster);
    const refusal = role === 'leader' ? call.node.writeRefusal : null;
    if (refusal !== null) throw new PawlError('unavailable', refusal);
    const failed = call.node.status().actors.filter(({ health }) => health === 'failed');
    if (failed.length === 0) return { ok: true };
    const names = failed.map(({ actor, chain }) =>
      sees(call, chain) ? `the ${actor}${chain === null ? '' : ` of "${chain}"`}` : 'an actor',
    );
    throw new PawlError('unavailable', `${[...new Set(names)].join(' and ')} failed; see /v1/status`);
  },
  getMetrics: ({ services: { access, metrics }, request }) =>
    metrics.render(access.requireMetrics(request.headers)),
  getOpenApi: ({ services }) => describeApi(services.routes),
} satisfies Partial<Handlers>;
