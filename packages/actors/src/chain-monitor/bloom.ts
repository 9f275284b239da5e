// The filter of 2,048 bits that a header or a receipt has for its logs, as in the Yellow Paper.
import type { EvmLog } from '../head-tracker/events';
import type { Keccak256 } from '../head-tracker/validity';

const BITS = 2048;
const FULL = (1n << BigInt(BITS)) - 1n;

export interface BloomMatch {
  /** The filter has a bit that none of the logs sets. */
  readonly extraBits: boolean;
  /** One of the logs sets a bit that the filter lacks. */
  readonly missingBits: boolean;
}

/** A filter that is absent, or has every bit set, says nothing about the logs, and so matches any. */
export async function matchBloom(
  bloom: string | null,
  logs: readonly EvmLog[],
  keccak256: Keccak256,
): Promise<BloomMatch> {
  const given = bloom?.length === 2 + BITS / 4 ? BigInt(bloom) : FULL;
  if (given === FULL) return { extraBits: false, missingBits: false };
  let computed = 0n;
  for (const item of new Set(logs.flatMap(({ origin, topics }) => [origin, ...topics]))) {
    const hash = await keccak256(item);
    // Each of the hash's first three pairs of bytes picks a bit.
    for (const at of [2, 6, 10]) computed |= 1n << BigInt(Number.parseInt(hash.slice(at, at + 4), 16) % BITS);
  }
  return { extraBits: (given & ~computed) !== 0n, missingBits: (computed & ~given) !== 0n };
}
