import { JSON_TYPE, route, type Route } from '../route';
import { answerRpc } from '../rpc/json-rpc';
import { SUPERVISOR_METHODS } from '../rpc/supervisor';

export const rpcRoutes: Route[] = [
  route({
    name: 'rpc',
    summary: "op-supervisor's methods for the followed chains. A guarded chain needs its read token.",
    method: 'POST',
    path: '/rpc',
    access: 'public',
    body: { [JSON_TYPE]: 'A JSON-RPC 2.0 request, or a batch of them' },
    answer: { [JSON_TYPE]: 'A JSON-RPC 2.0 response, or a batch of them' },
    handle: (call) => answerRpc(call, SUPERVISOR_METHODS),
  }),
];
