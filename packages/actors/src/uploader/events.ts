import * as Schema from '@effect/schema/Schema';
import { Bytes, defineEvent } from '@pawl/runtime';
import { Count } from '../stored';

/** The object store holds the chain's segment from offset `first` to `last`. It was read back whole, and found right. */
export const SegmentUploaded = defineEvent('SegmentUploaded', 1, {
  chain: Schema.String,
  first: Count,
  last: Count,
  /** The store's URL at the time. */
  url: Schema.String,
  /** The size of the file. */
  size: Count,
  /** The SHA-256 of each MiB of the file. The object is named by these, and every read is checked against them. */
  hashes: Bytes,
});
export type SegmentUploaded = typeof SegmentUploaded.Type;
