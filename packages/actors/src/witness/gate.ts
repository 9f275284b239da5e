import type { Checkpoint } from '@pawl/protocol';

/**
 * Stands before the witness for a log that this node mirrors. It gets checkpoints whose signature holds, and must
 * answer in bounded time. A checkpoint of size 0 covers nothing, so no gate is asked about one.
 */
export interface Gate {
  admit(checkpoint: Checkpoint, note: string): Promise<'checked' | 'behind' | 'refused'>;
}
