import { openDirectory, type JournalOptions, type JournalRecord } from '@pawl/journal';
import { systemClock, type Inspect } from '@pawl/runtime';
import type { Membership } from './cluster/membership';
import { attachInspector } from './inspection/attach';
import type { Inspection } from './inspection/inspection';
import { Node } from './node';
import type { OpenNode, OpenNodeOptions } from './open-node';

/** A node on its data directory, with no actors yet. */
export interface NodeOnDisk {
  readonly node: Node;
  readonly path: string;
  readonly inspection?: Inspection;
  /** For its actors. */
  readonly observer?: Inspect;
}

export interface Replication {
  readonly cluster: Membership;
  beforeCommit(records: readonly JournalRecord[]): Promise<void>;
}

/** Each commit of a cluster waits for several disks, so a member spends memory and room in order to write less. */
const MEMBER_TUNING = {
  store: { thrifty: true },
  idIndex: { spanBits: 19 },
};

export async function openOnDisk(
  { data, config, logger, inspect, inspector }: OpenNodeOptions,
  commits: OpenNode['commits'],
  replication?: Replication,
): Promise<NodeOnDisk> {
  const aroundCommit: JournalOptions['aroundCommit'] = async ({ records, bytes }, commit) => {
    const began = performance.now();
    if (replication) await replication.beforeCommit(records);
    await commit();
    commits.emit('commit', { events: records.length, bytes, durationMs: performance.now() - began });
  };

  const { store, idIndex } = replication ? MEMBER_TUNING : {};
  const storage = await openDirectory(data, 'write', store);
  const cluster = replication?.cluster;
  const node = await Node.open({
    config,
    storage,
    clock: systemClock,
    logger,
    aroundCommit,
    idIndex,
    cluster,
  });
  const { inspection, observer = inspect } = inspector ? attachInspector(node, commits, inspect) : {};
  return { node, path: storage.path, inspection, observer };
}
