import * as Schema from '@effect/schema/Schema';
import { parseCheckpoint } from '@pawl/protocol';
import { defineEvent } from '@pawl/runtime';
import { Count } from '../stored';

/** A chain's two logs: that of its transactions, and its block log. */
export const LOG_NAMES = ['txs', 'blocks'] as const;
export type LogName = (typeof LOG_NAMES)[number];

/** The checkpoint has the chain's signature, and then the cosignatures of a quorum of its witnesses. */
export const CheckpointWitnessed = defineEvent('CheckpointWitnessed', 1, {
  log: Schema.Literal(...LOG_NAMES),
  size: Count,
  checkpoint: Schema.String,
});
export type CheckpointWitnessed = typeof CheckpointWitnessed.Type;

/** It checks no signature. The journal must hold the log up to the note's size before it records this event. */
export function witnessedEvent(log: LogName, cosignedNote: string): CheckpointWitnessed {
  return CheckpointWitnessed.make({
    log,
    size: parseCheckpoint(cosignedNote).size,
    checkpoint: cosignedNote,
  });
}
