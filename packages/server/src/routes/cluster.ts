import { backupOf } from '@pawl/recovery';
import { count } from '../parameters';
import { BYTES, route, type Route } from '../route';

/** What the nodes of a cluster ask of each other. A single node has none of it, and OpenAPI leaves it out. */
export const peerRoutes: Route[] = [
  route({
    name: 'peerBackup',
    summary: 'A backup, for a node that has nothing.',
    method: 'GET',
    path: '/v1/cluster/backup',
    access: 'peer',
    answer: { [BYTES]: 'As from /v1/admin/backup.' },
    handle: ({ node }) => backupOf(node),
  }),

  route({
    name: 'peerEvents',
    summary: 'The next events, for a node that is behind the tail in etcd.',
    method: 'GET',
    path: '/v1/cluster/events',
    access: 'peer',
    parameters: { after: count('The last offset that the caller has.') },
    answer: { [BYTES]: 'A commit.' },
    handle: ({ node }, { after }) => node.cluster?.historyAfter(after),
  }),
];
