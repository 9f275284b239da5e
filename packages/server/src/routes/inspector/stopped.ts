import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { createInspection } from '@pawl/inspection';
import { createLogger, type Node } from '@pawl/node';
import { openStoppedNode, type ObjectStore } from '@pawl/recovery';
import { Listener } from '../../http/listener';
import { serve } from '../../http/serve';
import { API_ROUTES } from '..';
import { INSPECTOR_PATH } from './link';

export interface RunningInspector {
  /** It carries the token without which nothing can be read. */
  readonly link: string;
  close(): Promise<void>;
}

/** Serves the inspector on a stopped node's directory, read-only and on loopback. */
export async function inspectDirectory(
  data: string,
  port: number,
  objectStore?: ObjectStore | null,
): Promise<RunningInspector> {
  const listener = await Listener.bind({ port });
  let node: Node | undefined;
  const close = (): Promise<void> => listener.close().finally(() => node?.close());
  try {
    node = await openStoppedNode(data, createLogger('warn'), objectStore);
    // Only a config says which chains are guarded, and a directory has none. So all are, with no read token,
    // and the admin token is made for this process.
    const token = randomBytes(24).toString('base64url');
    const tokens = { chains: new Map(node.chainNames.map((name) => [name, { read: [] }])) };
    const routes = API_ROUTES.filter(({ method, access }) => method === 'GET' && access !== 'admin');
    const inspection = createInspection(node, null);
    await serve(
      listener,
      { node, inspection, adminToken: token, commits: new EventEmitter() },
      tokens,
      routes,
    );
    return { link: `${listener.url}${INSPECTOR_PATH}#token=${token}`, close };
  } catch (error) {
    await close();
    throw error;
  }
}
