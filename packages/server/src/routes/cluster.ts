import { backupOf, historyPage } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import type { Call } from '../call';
import { count } from '../parameters';
import { BYTES, route, type Route } from '../route';

function requirePeer({ node, request }: Call): void {
  const token = /^Bearer (.+)$/.exec(request.headers.authorization ?? '')?.[1];
  if (!token || !node.core.cluster?.isPeer(token))
    throw new PawlError('unauthorized', 'only another node of this cluster may ask');
}

/** What the nodes of a cluster ask of each other. A single node has none of it, and OpenAPI leaves it out. */
export const peerRoutes: Route[] = [
  route({
    name: 'peerBackup',
    summary: 'A backup, for a node that has nothing.',
    method: 'GET',
    path: '/v1/cluster/backup',
    access: 'public',
    answer: { [BYTES]: 'As from /v1/admin/backup.' },
    handle(call) {
      requirePeer(call);
      return backupOf(call.node);
    },
  }),

  route({
    name: 'peerEvents',
    summary: 'The next events, for a node that is behind the tail in etcd.',
    method: 'GET',
    path: '/v1/cluster/events',
    access: 'public',
    parameters: { after: count('The last offset that the caller has.') },
    answer: { [BYTES]: 'A commit.' },
    handle(call, { after }) {
      requirePeer(call);
      return historyPage(call.node, after);
    },
  }),
];
