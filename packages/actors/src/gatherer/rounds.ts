// Which checkpoint the witnesses are offered, and when.
import { cosignatureBy, meetsQuorum, type Policy, type PolicyWitness } from '@pawl/protocol';
import type { SignedHead } from '../merkle-log/queries';

/** How long a round waits for the others, once a witness can no longer cosign its checkpoint. */
const PATIENCE = { firstMs: 5000, maxMs: 40_000 };

/** One checkpoint of one log, which every witness is offered until another is picked. */
export interface Round extends SignedHead {
  /** The cosignatures so far, by the witness's name in the policy. */
  readonly lines: ReadonlyMap<string, string>;
  /** The journal has this checkpoint with a quorum. Witnesses that missed the quorum are still offered it. */
  readonly isRecorded: boolean;
  readonly pickedAt: number;
  readonly patienceMs: number;
}

/** `stored` is the journal's witnessed checkpoint. If it is the same one, its cosignatures still count. */
export function beginRound(
  head: SignedHead,
  { stored, previous }: { readonly stored: SignedHead | null; readonly previous: Round | null },
  policy: Policy,
  now: number,
): Round {
  const lines = new Map<string, string>();
  for (const { name, key } of policy.witnesses) {
    const line = stored?.size === head.size ? cosignatureBy(stored.checkpoint, key) : null;
    if (line !== null) lines.set(name, line);
  }
  // Patience grows while rounds fail, so a witness that lies about being ahead cannot starve slow honest ones.
  const patienceMs =
    previous?.isRecorded === false ? Math.min(2 * previous.patienceMs, PATIENCE.maxMs) : PATIENCE.firstMs;
  return {
    ...head,
    lines,
    isRecorded: meetsQuorum(policy, new Set(lines.keys())),
    pickedAt: now,
    patienceMs,
  };
}

export function isReadyToRecord({ isRecorded, lines }: Round, policy: Policy): boolean {
  return !isRecorded && meetsQuorum(policy, new Set(lines.keys()));
}

export function cosignedNote({ checkpoint, lines }: Round, { witnesses }: Policy): string {
  return checkpoint + witnesses.map(({ name }) => lines.get(name) ?? '').join('');
}

/**
 * Whether a newer checkpoint may take this one's place. Anyone can hand a witness a newer checkpoint, and a witness that
 * is `ahead` in that way never cosigns this one. So a round without a quorum is given up if it depends on such a witness,
 * or on one that is `silent`.
 */
export function isOver(
  round: Round,
  { ahead, silent }: Readonly<Record<'ahead' | 'silent', readonly PolicyWitness[]>>,
  policy: Policy,
  now: number,
): boolean {
  if (round.isRecorded || round.size === 0) return true;
  if (ahead.length === 0) return false;
  const able = policy.witnesses.filter(
    (each) => round.lines.has(each.name) || !(ahead.includes(each) || silent.includes(each)),
  );
  return (
    !meetsQuorum(policy, new Set(able.map(({ name }) => name))) || now - round.pickedAt >= round.patienceMs
  );
}
