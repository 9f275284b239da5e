import * as Schema from '@effect/schema/Schema';
import { defineEvent } from '@pawl/runtime';
import { Count, Hash } from '../stored';

export const COSIGNED_HEAD = { origin: Schema.String, size: Count, root: Hash };

/** From here on, the witness cosigns only checkpoints of this log that extend this one. */
export const CheckpointCosigned = defineEvent('CheckpointCosigned', 1, {
  ...COSIGNED_HEAD,
  /** As the log signed it, so that it can serve as evidence if the log ever signs another history. */
  checkpoint: Schema.String,
});
export type CheckpointCosigned = typeof CheckpointCosigned.Type;
