import { EventEmitter } from 'node:events';
import { openDirectory, type CommitReport } from '@pawl/journal';
import { systemClock, type Inspect } from '@pawl/runtime';
import type { Logger } from './api';
import type { Config } from './config/types';
import { attachInspector } from './inspection/attach';
import type { Inspection } from './inspection/inspection';
import { Node } from './node';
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
  /** Signs on in a directory that was restored, or repaired with loss. */
  readonly acceptFork?: boolean;
}

export interface CommitTiming {
  readonly events: number;
  readonly bytes: number;
  readonly durationMs: number;
}

/** A node on a real disk. */
export interface OpenNode {
  readonly node: Node;
  readonly adminToken: string;
  readonly commits: EventEmitter<{ commit: [CommitTiming] }>;
  readonly inspection?: Inspection;
}

export async function openNode({
  data,
  config,
  logger,
  inspect,
  inspector,
  acceptFork,
}: OpenNodeOptions): Promise<OpenNode> {
  const commits: OpenNode['commits'] = new EventEmitter();
  const aroundCommit = async (
    { records, bytes }: CommitReport,
    commit: () => Promise<void>,
  ): Promise<void> => {
    const began = performance.now();
    await commit();
    commits.emit('commit', { events: records.length, bytes, durationMs: performance.now() - began });
  };

  const storage = await openDirectory(data, 'write');
  const node = await Node.open({ config, storage, clock: systemClock, logger, aroundCommit });
  const { inspection, observer = inspect } = inspector ? attachInspector(node, commits, inspect) : {};
  try {
    const reason = await readOnlyReason(storage.path);
    if (reason !== null && !acceptFork) {
      node.readOnlyDetail =
        'this node may be behind what its key has signed, and is read-only until started with --accept-fork';
      logger.warn('Serving read-only. To sign on from here, start once with --accept-fork', { reason });
      return { node, adminToken: await loadAdminToken(storage.path), commits, inspection };
    }
    const signer = await loadSigner(storage.path, config.keyFile, node.core.log.journal.low === 0);
    const adminToken = await loadAdminToken(storage.path);
    await node.startWriting({ signer, inspect: observer });
    if (reason !== null) {
      await clearReadOnly(storage.path);
      logger.warn('A fork is accepted: new signatures may conflict with earlier ones', { reason });
    }
    logger.info('The journal is open', { data: storage.path, offset: node.core.log.journal.low });
    return { node, adminToken, commits, inspection };
  } catch (error) {
    await node.close();
    throw error;
  }
}
