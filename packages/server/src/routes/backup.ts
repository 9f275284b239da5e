import { backupOf } from '@pawl/recovery';
import { BYTES, route, type Route } from '../route';

export const backupRoutes: Route[] = [
  route({
    name: 'backup',
    summary: 'Stream the journal and its archives as they are at one offset, without the key.',
    method: 'GET',
    path: '/v1/admin/backup',
    access: 'admin',
    answer: { [BYTES]: 'A backup, for `pawl restore`.' },
    handle: ({ node }) => backupOf(node),
  }),
];
