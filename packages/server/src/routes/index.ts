import type { Route } from '../route';
import { adminRoutes } from './admin';
import { backupRoutes } from './backup';
import { blockRoutes } from './blocks';
import { nodeRoutes } from './node';
import { orderRoutes } from './order';
import { pipeRoutes } from './pipe';
import { rpcRoutes } from './rpc';
import { streamRoutes } from './streams';
import { submitRoutes } from './submit';

/** Every route that the node has. */
export const ROUTES: readonly Route[] = [
  ...submitRoutes,
  ...pipeRoutes,
  ...orderRoutes,
  ...blockRoutes,
  ...streamRoutes,
  ...nodeRoutes,
  ...rpcRoutes,
  ...adminRoutes,
  ...backupRoutes,
];
