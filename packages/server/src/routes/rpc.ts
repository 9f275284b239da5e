import { NotPolled } from '@pawl/node';
import type { Call } from '../http/call';
import { catchUp, requireInTouch } from '../http/cluster';
import { sendToLeader } from '../http/redirect';
import { answerRpc } from '../rpc/json-rpc';
import { SUPERVISOR_METHODS } from '../rpc/supervisor';

/** A verdict from before a reorg is not merely old but wrong, so only a member that keeps up gives any. */
export async function serveRpc(call: Call): Promise<object | undefined> {
  const { cluster } = call.node;
  if (cluster) {
    requireInTouch(cluster);
    await catchUp(call, cluster, cluster.status().role === 'leader' ? 0 : 'latest');
  }
  try {
    return await answerRpc(call, SUPERVISOR_METHODS);
  } catch (error) {
    if (error instanceof NotPolled && sendToLeader(call, { body: JSON.stringify(await call.json()) }))
      return undefined;
    throw error;
  }
}
