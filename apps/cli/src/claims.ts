// What each kind of proof shows, once it is verified.
import type { InclusionProof, VerifiedReceipt, VerifiedState } from '@pawl/client';
import { canonicalJson, parseVerifierKey } from '@pawl/protocol';

export interface Claim {
  readonly sentence: string;
  /** Rows of a table that goes below the sentence. */
  readonly details: readonly (readonly [string, string | number])[];
  /** The same for `--json`. */
  readonly facts: object;
}

export function inclusionClaim({ origin, index, size, root }: InclusionProof, id: string): Claim {
  return {
    sentence: `${id} is transaction ${index} of ${origin}, in a signed tree of size ${size}`,
    details: [],
    facts: { kind: 'tx', origin, index, id, size, root },
  };
}

export function stateClaim({ checkpoint, ...state }: VerifiedState, verifierKey: string): Claim {
  const { origin } = parseVerifierKey(verifierKey);
  const { key, value, block } = state;
  const held = value === null ? 'no value' : `the value ${canonicalJson(value)}`;
  return {
    sentence: `after block ${block} of ${origin}, the key ${JSON.stringify(key)} had ${held}`,
    details: [],
    facts: { kind: 'state', origin, ...state, size: checkpoint.size, root: checkpoint.root },
  };
}

/** The receipt's `reason` is left out, since no hash covers it. */
export function receiptClaim({ receipt, block, checkpoint }: VerifiedReceipt, verifierKey: string): Claim {
  const { origin } = parseVerifierKey(verifierKey);
  const { index, id, outcome, code, output, gasUsed, logs, consumed } = receipt;
  const result = code === null ? outcome : `${outcome} with the code ${code}`;
  return {
    sentence: `transaction ${index} of ${origin} ${result} in block ${block.number}`,
    details: [
      ['id', id],
      ['output', canonicalJson(output)],
      ['gas used', gasUsed],
      ['logs', canonicalJson(logs)],
      ['consumed', canonicalJson(consumed)],
    ],
    facts: {
      kind: 'receipt',
      origin,
      receipt: { ...receipt, reason: undefined },
      block: block.number,
      blockHash: block.hash,
      size: checkpoint.size,
      root: checkpoint.root,
    },
  };
}
