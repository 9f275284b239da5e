import { defineEvent } from '@pawl/runtime';
import { Count, Hash } from '../stored';

/** The stream's events from offset `first` to `last` are in a durable segment file, and leave the store. */
export const SegmentArchived = defineEvent('SegmentArchived', 1, {
  first: Count,
  last: Count,
  /** The size of their payloads. */
  bytes: Count,
  /** Of the records before compression, so every node's copy of the segment has the same. */
  digest: Hash,
  /** The first transaction whose body is in no segment. */
  archivedTo: Count,
});
export type SegmentArchived = typeof SegmentArchived.Type;
