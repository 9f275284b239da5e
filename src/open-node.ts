import { EventEmitter } from 'node:events';
import { removeMemberFile, joinCluster, readMemberFile, type JoinOptions } from '@pawl/cluster';
import { attachInspector, type Inspection } from '@pawl/inspection';
import { chainsAmong, evidenceFiles, loadAdminToken, loadSigner, loadWitnessSigner } from '@pawl/node';
import { openOnDisk, refuseSeenFork, WITNESS_STREAM } from '@pawl/node';
import type { Commits, DiskOptions, Lifecycle, Node } from '@pawl/node';
import { clearReadOnly, readOnlyReason } from '@pawl/recovery';
import type { Inspect } from '@pawl/runtime';
import type { Served } from '@pawl/server';

export interface OpenNodeOptions extends Omit<DiskOptions, 'commits'> {
  readonly inspect?: Inspect;
  /** Records what the inspector shows. Without it, nothing is hooked. */
  readonly inspector?: boolean;
  /** Signs on in a directory that was restored, repaired with loss, or left by its cluster. */
  readonly acceptFork?: boolean;
}

/** A node on a real disk. */
export interface OpenNode extends Served {
  /** It lasts through all the nodes that a cluster member opens. */
  readonly lifecycle: Lifecycle;
}

export async function openNode({ inspect, inspector, ...given }: OpenNodeOptions): Promise<OpenNode> {
  const commits: Commits = new EventEmitter();
  const current = { commits } as { commits: Commits; node: Node; inspection?: Inspection };
  function observe(node: Node): Inspect | undefined {
    const { inspection, observer = inspect } = inspector ? attachInspector(node, commits, inspect) : {};
    Object.assign(current, { node, inspection });
    return observer;
  }
  const options = { ...given, commits, observe };
  const { cluster } = given.config;
  return Object.assign(current, await (cluster ? joinCluster(options, cluster) : openAlone(options)));
}

async function openAlone(options: JoinOptions): Promise<Pick<OpenNode, 'lifecycle' | 'adminToken'>> {
  const { config, logger, acceptFork } = options;
  const { node, path } = await openOnDisk(options);
  try {
    const inspect = options.observe(node);
    const [restored, member] = [await readOnlyReason(path), await readMemberFile(path)];
    const [copy] = node.chainsToTakeOver;
    const reason =
      restored ??
      (copy === undefined ? null : `It holds "${copy}" as a mirror, and the config leaves that out.`) ??
      (member && `It is a member of the cluster "${member.cluster}", which the config leaves out.`);
    if (reason !== null && !acceptFork) {
      node.readOnlyDetail =
        'this node may be behind what its key has signed, and is read-only until started with --accept-fork';
      logger.warn('Serving read-only. To sign on from here, start once with --accept-fork', { reason });
      node.follow();
      return { lifecycle: node, adminToken: await loadAdminToken(path) };
    }
    const { streams } = node.log.journal;
    const signer = await loadSigner(path, config.keyFile, chainsAmong(streams).length === 0);
    const witnessSigner = config.witness
      ? await loadWitnessSigner(path, config.witness.keyFile, !streams.has(WITNESS_STREAM))
      : undefined;
    const adminToken = await loadAdminToken(path);
    // A mirror that takes over has its witness's whole record, unless it was also restored.
    const mayBeOld = restored !== null || member !== null;
    if (acceptFork) await refuseSeenFork(node, { signer, witnessSigner, mayBeOld });
    await node.startActors({
      signer,
      witnessSigner,
      evidenceOf: (chain) => evidenceFiles(path, chain),
      inspect,
    });
    if (restored !== null) await clearReadOnly(path);
    if (member) await removeMemberFile(path);
    if (reason !== null)
      logger.warn('A fork is accepted: new signatures may conflict with earlier ones', { reason });
    logger.info('The journal is open', { data: path, offset: node.offset });
    return { lifecycle: node, adminToken };
  } catch (error) {
    await node.close();
    throw error;
  }
}
