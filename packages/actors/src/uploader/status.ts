import type { NodeStatus } from '@pawl/protocol';
import type { Core } from '../core';

/** What an object store adds to a node's status. */
export function objectStoreStatus({ log, localFiles }: Core): Pick<NodeStatus, 'objectStore'> {
  const { objects, streams } = log.journal;
  if (!objects) return {};
  const pending = new Map(Array.from(streams.keys(), (chain) => [chain, 0]));
  let localBytes = 0;
  for (const { chain, size, isUploaded } of localFiles.all) {
    localBytes += size;
    if (!isUploaded) pending.set(chain, (pending.get(chain) ?? 0) + 1);
  }
  const { url, trouble } = objects;
  return {
    objectStore: {
      url,
      localBytes,
      pending: Array.from(pending, ([chain, files]) => ({ chain, files })),
      trouble,
    },
  };
}
