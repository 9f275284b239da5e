// Learns how much of a log a witness has seen, by requests that cannot make it cosign anything new.
import { EMPTY_ROOT, signCheckpoint, type PolicyWitness, type Signer } from '@pawl/protocol';
import type { SignedHead } from '../merkle-log/queries';
import { askWitness, type Caller } from './call';

export type Seen =
  | { readonly kind: 'size'; readonly size: number }
  /** It has cosigned the size of the log's newest checkpoint, with another root. */
  | { readonly kind: 'another history'; readonly size: number }
  | { readonly kind: 'unknown'; readonly trouble: string };

export interface ProbedLog {
  readonly origin: string;
  readonly signer: Signer;
  readonly newest: SignedHead | null;
}

/**
 * It offers the empty tree, which every history extends, so that signature commits the key to nothing. A mirror that is
 * behind answers for that checkpoint too, where it would hold a newer one in its gate.
 */
export async function probeWitness(caller: Caller, witness: PolicyWitness, log: ProbedLog): Promise<Seen> {
  const { origin, signer, newest } = log;
  const note = signCheckpoint({ origin, size: 0, root: EMPTY_ROOT }, signer);
  const first = await askWitness(caller, witness, { oldSize: 0, proof: [], note });
  if (first.kind === 'failed') return { kind: 'unknown', trouble: first.trouble };
  const size = first.kind === 'conflict' ? first.size : 0;
  if (size === 0 || size !== newest?.size) return { kind: 'size', size };

  const second = await askWitness(caller, witness, { oldSize: size, proof: [], note: newest.checkpoint });
  // Witnesses of an earlier version of the protocol answer another root with 409.
  const differs = second.kind === 'failed' && (second.status === 422 || second.status === 409);
  if (differs) return { kind: 'another history', size };
  return { kind: 'size', size: second.kind === 'conflict' ? Math.max(size, second.size) : size };
}
