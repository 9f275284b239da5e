import { ROUTES, type RouteName } from '@pawl/protocol';
import type { Handlers, Route } from '../http/route';
import { adminHandlers } from './admin';
import { nodeHandlers } from './node';
import { openPipe } from './pipe';
import { proofHandlers } from './proofs';
import { serveQuery } from './query';
import { readHandlers } from './reads';
import { serveRpc } from './rpc';
import { submitHandlers } from './submit';
import { transferLead } from './transfer';
import { addCheckpoint } from './witness';

const HANDLERS: Handlers = {
  ...submitHandlers,
  ...readHandlers,
  ...proofHandlers,
  ...nodeHandlers,
  ...adminHandlers,
  addCheckpoint,
  pipe: openPipe,
  query: serveQuery,
  rpc: serveRpc,
  transfer: transferLead,
};

const ALL = Object.entries(ROUTES).map(([name, spec]): Route => ({
  ...spec,
  name,
  handle: HANDLERS[name as RouteName],
}));

export const API_ROUTES: readonly Route[] = ALL.filter(({ access }) => access !== 'peer');
export const PEER_ROUTES: readonly Route[] = ALL.filter(({ access }) => access === 'peer');
