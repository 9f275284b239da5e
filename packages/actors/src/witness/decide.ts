import { VerificationError, verifyConsistency, type AddCheckpoint } from '@pawl/protocol';
import type { Checkpoint, TreeHead } from '@pawl/protocol';
import type { Decision } from '@pawl/runtime';
import { cosigned, refused, tryLater, wrongOldSize, type WitnessAnswer } from './answer';
import { CheckpointCosigned } from './events';
import { cosignedHead, type WitnessState } from './model';

/** A request whose checkpoint is signed by a log that the witness knows. */
export interface CosignRequest extends AddCheckpoint {
  readonly type: 'cosign';
  readonly checkpoint: Checkpoint;
  readonly reply: (answer: WitnessAnswer) => void;
}

export interface WitnessPorts {
  /** Gives the witness's signature line for a checkpoint. */
  cosign(note: string): string;
  /** Why the witness may not begin: a member of the cluster could not read its events. */
  obstacle(): string | null;
  /** The log has signed this note, and another root at the same size. */
  onFork(checkpoint: Checkpoint, note: string): void;
}

/** The check and the change of state are one step, and the cosignature is made only once that step is durable. */
export function decide(
  state: WitnessState,
  { oldSize, proof, note, checkpoint, reply }: CosignRequest,
  ports: WitnessPorts,
): Decision<CheckpointCosigned> {
  const { origin, size, root } = checkpoint;
  const answer = (given: WitnessAnswer): Decision<never> => ({ effect: () => reply(given) });
  const obstacle = state.logs.length === 0 ? ports.obstacle() : null;
  if (obstacle !== null) return answer(tryLater(obstacle));

  const last = cosignedHead(state, origin);
  if (oldSize !== last.size) return answer(wrongOldSize(last.size));
  if (size === last.size && root !== last.root)
    return {
      effect() {
        ports.onFork(checkpoint, note);
        reply(refused(422, `this witness knows another root for size ${size}`));
      },
    };
  const fault = faultInProof(last, checkpoint, proof);
  if (fault !== null) return answer(refused(422, fault));
  return {
    events: size > last.size ? [CheckpointCosigned.make({ origin, size, root, checkpoint: note })] : [],
    effect: () => reply(cosigned(ports.cosign(note))),
  };
}

function faultInProof(older: TreeHead, newer: TreeHead, proof: readonly string[]): string | null {
  if (older.size === 0) return proof.length === 0 ? null : 'the proof must be empty when the old size is 0';
  try {
    verifyConsistency(older, newer, proof);
    return null;
  } catch (error) {
    if (error instanceof VerificationError) return error.message;
    throw error;
  }
}
