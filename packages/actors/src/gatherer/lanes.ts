// What the gatherer knows of one witness for one log. Each lane has at most one call in flight, and waits for no other.
import type { PolicyWitness } from '@pawl/protocol';
import type { Outcome } from './call';
import type { LogName } from './events';

const FINE = { phase: 'free', misses: 0, conflicted: false, isSilent: false, trouble: null } as const;
const BACK_OFF = { firstMs: 100, maxMs: 5000 };
const MAX_RETRY_AFTER_MS = 60_000;

export interface Lane {
  readonly id: string;
  readonly log: LogName;
  readonly witness: PolicyWitness;
  readonly phase: 'free' | 'asking' | 'resting';
  /** The size that the witness is believed to have cosigned last. A wrong belief costs one more call. */
  readonly oldSize: number;
  /** The size of its last valid cosignature. */
  readonly cosigned: number | null;
  /** Answers in a row that brought no cosignature. */
  readonly misses: number;
  /** Its last answer named another old size, and it was asked again at once. */
  readonly conflicted: boolean;
  /** Its last call brought no answer at all. */
  readonly isSilent: boolean;
  readonly trouble: string | null;
}

export function openLane(log: LogName, witness: PolicyWitness): Lane {
  return { ...FINE, id: `${log} ${witness.name}`, log, witness, oldSize: 0, cosigned: null };
}

/** The lane after it has offered the size `offered`, and how long it rests. `newest` is the log's size by now. */
export function afterAnswer(
  lane: Lane,
  outcome: Outcome,
  { offered, newest }: { readonly offered: number; readonly newest: number },
): { readonly lane: Lane; readonly restMs: number } {
  if (outcome.kind === 'cosigned')
    return {
      lane: { ...lane, ...FINE, oldSize: offered, cosigned: offered },
      restMs: 0,
    };
  const isSilent = outcome.kind === 'failed' && outcome.status === undefined;
  const missed = { ...lane, misses: lane.misses + 1, conflicted: false, isSilent };
  const backOffMs = Math.min(BACK_OFF.firstMs * 2 ** lane.misses, BACK_OFF.maxMs);
  const rest = (
    trouble: string,
    restMs = backOffMs,
    oldSize = lane.oldSize,
  ): ReturnType<typeof afterAnswer> => ({
    lane: { ...missed, phase: 'resting', trouble, oldSize },
    restMs,
  });

  if (outcome.kind === 'failed') {
    const { trouble, retryAfterSeconds: seconds } = outcome;
    if (seconds === undefined) return rest(trouble);
    return rest(trouble, Math.min(Math.max(seconds * 1000, BACK_OFF.firstMs), MAX_RETRY_AFTER_MS));
  }
  const { size } = outcome;
  if (size > newest)
    return rest(`it says that it has cosigned size ${size}, which is more than this node has ever signed`);
  // One conflict is the usual way to learn a witness's size, at the start or after a call that got no answer.
  if (!lane.conflicted && size > lane.oldSize)
    return { lane: { ...missed, phase: 'free', oldSize: size, conflicted: true }, restMs: 0 };
  // A size that keeps growing is soon stale, so a long rest would only lose the race again.
  if (size > lane.oldSize)
    return rest(
      `someone else keeps giving it newer checkpoints, now of size ${size}`,
      BACK_OFF.firstMs,
      size,
    );
  return rest(`it keeps naming another old size, now ${size}`, backOffMs, size);
}
