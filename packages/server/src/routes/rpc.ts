import { NotPolled } from '@pawl/node';
import type { Call } from '../call';
import { catchUp, requireInTouch, sendToLeader } from '../cluster';
import { JSON_TYPE, route, type Route } from '../route';
import { answerRpc } from '../rpc/json-rpc';
import { SUPERVISOR_METHODS } from '../rpc/supervisor';

/** A verdict from before a reorg is not merely old but wrong, so only a member that keeps up gives any. */
async function answer(call: Call): Promise<object | undefined> {
  const { cluster } = call.node;
  if (cluster) {
    requireInTouch(cluster);
    await catchUp(call, cluster, cluster.status().role === 'leader' ? 0 : 'latest');
  }
  try {
    return await answerRpc(call, SUPERVISOR_METHODS);
  } catch (error) {
    if (error instanceof NotPolled && cluster && sendToLeader(call, cluster)) return undefined;
    throw error;
  }
}

export const rpcRoutes: Route[] = [
  route({
    name: 'rpc',
    summary: "op-supervisor's methods for the followed chains. A guarded chain needs its read token.",
    method: 'POST',
    path: '/rpc',
    access: 'public',
    body: { [JSON_TYPE]: 'A JSON-RPC 2.0 request, or a batch of them' },
    answer: { [JSON_TYPE]: 'A JSON-RPC 2.0 response, or a batch of them' },
    handle: answer,
  }),
];
