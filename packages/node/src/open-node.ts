import { EventEmitter } from 'node:events';
import type { Inspect, Logger } from '@pawl/runtime';
import { clearMemberMark, readMemberMark } from './cluster/member-mark';
import type { Config } from './config/types';
import type { Inspection } from './inspection/inspection';
import type { Node } from './node';
import { openOnDisk } from './node-on-disk';
import { clearReadOnly, readOnlyReason } from './recovery/read-only-mark';
import { loadAdminToken, loadSigner } from './secrets';

export interface OpenNodeOptions {
  /** The data directory. It is made if it does not exist. */
  readonly data: string;
  readonly config: Config;
  readonly logger: Logger;
  readonly inspect?: Inspect;
  /** Records what the inspector shows. Without it, nothing is hooked. */
  readonly inspector?: boolean;
  /** Signs on in a directory that was restored, repaired with loss, or left by its cluster. */
  readonly acceptFork?: boolean;
}

export interface CommitTiming {
  readonly events: number;
  readonly bytes: number;
  readonly durationMs: number;
}

export type Life = Pick<Node, 'closed' | 'drain' | 'close'>;

/** A node on a real disk. */
export interface OpenNode {
  /** Do not keep it: a cluster member opens a new one whenever it stops leading. */
  readonly node: Node;
  /** Lasts through all of them. */
  readonly life: Life;
  readonly adminToken: string;
  readonly commits: EventEmitter<{ commit: [CommitTiming] }>;
  readonly inspection?: Inspection;
}

export async function openNode(options: OpenNodeOptions): Promise<OpenNode> {
  const { config, logger, acceptFork } = options;
  const commits: OpenNode['commits'] = new EventEmitter();
  // On demand, so that a single node never loads etcd's client.
  if (config.cluster) return (await import('./cluster/join')).joinCluster(options, config.cluster, commits);

  const { node, path, inspection, observer } = await openOnDisk(options, commits);
  const opened = { node, life: node, commits, inspection };
  try {
    const [restored, member] = [await readOnlyReason(path), await readMemberMark(path)];
    const reason =
      restored ??
      (member && `It is a member of the cluster "${member.cluster}", which the config leaves out.`);
    if (reason !== null && !acceptFork) {
      node.readOnlyDetail =
        'this node may be behind what its key has signed, and is read-only until started with --accept-fork';
      logger.warn('Serving read-only. To sign on from here, start once with --accept-fork', { reason });
      return { ...opened, adminToken: await loadAdminToken(path) };
    }
    const signer = await loadSigner(path, config.keyFile, node.offset === 0);
    const adminToken = await loadAdminToken(path);
    await node.startActors({ signer, inspect: observer });
    if (restored !== null) await clearReadOnly(path);
    if (member) await clearMemberMark(path);
    if (reason !== null)
      logger.warn('A fork is accepted: new signatures may conflict with earlier ones', { reason });
    logger.info('The journal is open', { data: path, offset: node.offset });
    return { ...opened, adminToken };
  } catch (error) {
    await node.close();
    throw error;
  }
}
