import type { EventEmitter } from 'node:events';
import { contentsOf, DirectoryError, openDirectory, unlessMissing } from '@pawl/journal';
import type { JournalOptions, JournalRecord, Storage } from '@pawl/journal';
import { systemClock } from '@pawl/runtime';
import { openS3 } from '@pawl/s3';
import type { Membership } from './membership';
import { Node, type NodeParts } from './node';
import { TreeThread } from './tree-thread/tree-thread';

export interface CommitTiming {
  readonly events: number;
  readonly bytes: number;
  readonly durationMs: number;
}

export type Commits = EventEmitter<{ commit: [CommitTiming] }>;

export interface DiskOptions extends Pick<NodeParts, 'config' | 'logger' | 'existing'> {
  /** The data directory. It is made if it does not exist, unless it must be `existing`. */
  readonly data: string;
  /** Hears of each commit. It outlasts the node, since a cluster member opens a new one whenever it stops leading. */
  readonly commits: Commits;
}

/** What a cluster adds to a node. */
export interface Replication {
  readonly cluster: Membership;
  beforeCommit(records: readonly JournalRecord[]): Promise<void>;
  /** Gives the storage to use in place of this one, so that the member notices a call that hangs. */
  watch(storage: Storage): Storage;
}

/** A node on its data directory, with no actors yet. */
export async function openOnDisk(
  { data, config, logger, commits, existing }: DiskOptions,
  replication?: Replication,
): Promise<{ node: Node; path: string }> {
  const aroundCommit: JournalOptions['aroundCommit'] = async ({ records, bytes }, commit) => {
    const began = performance.now();
    if (replication) await replication.beforeCommit(records);
    await commit();
    commits.emit('commit', { events: records.length, bytes, durationMs: performance.now() - began });
  };

  if (existing && !(await unlessMissing(contentsOf(data)))?.length) {
    throw new DirectoryError(
      `${data} holds no Pawl data, and --existing forbids founding a chain. ` +
        'Check the path, and that its volume is mounted.',
    );
  }
  const directory = await openDirectory(data, 'write');
  const objectStore = config.objectStore && openS3(config.objectStore);
  const storage = { ...(replication?.watch(directory) ?? directory), objectStore };
  const parts = { config, storage, clock: systemClock, logger, aroundCommit, existing };
  return {
    node: await Node.open({ ...parts, treeRunner: new TreeThread(), cluster: replication?.cluster }),
    path: directory.path,
  };
}
