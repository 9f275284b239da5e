import { CountSchema, HashSchema } from '@pawl/protocol';
import { defineEvent } from '@pawl/runtime';

/** The stream's events from offset `first` to `last` are in a durable segment file, and leave the store. */
export const SegmentArchived = defineEvent('SegmentArchived', 1, {
  first: CountSchema,
  last: CountSchema,
  /** The size of their payloads. */
  bytes: CountSchema,
  /** Of the records before compression, so every node's copy of the segment has the same. */
  digest: HashSchema,
  /** The first transaction whose body is in no segment. */
  archivedTo: CountSchema,
});
export type SegmentArchived = typeof SegmentArchived.Type;
