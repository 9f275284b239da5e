import type { Reader } from '@pawl/runtime';
import { payloadOf, type Claim } from './executing-message';
import type { Flaw } from './graph';
import type { TrackedChain } from './model';
import { readEvmHeader, readEvmLog } from './projection';

/** How long after its source a message may be executed. */
export const EXPIRY_SECONDS = 604_800;

/** From `0x` hex to `0x` hex. */
export type Keccak256 = (hex: string) => Promise<string>;

export function checkTiming(claim: Claim, executedAt: number): Flaw | null {
  const age = executedAt - claim.timestamp;
  if (age < 0) return { code: 'invalid', detail: 'it claims a source that is later than itself' };
  if (age > EXPIRY_SECONDS)
    return { code: 'expired', detail: `its source is more than ${EXPIRY_SECONDS} s older` };
  return null;
}

/** Null if `source` holds, at or below its local-unsafe head, a log that matches the claim in every field. */
export async function checkClaim(
  reader: Reader,
  source: TrackedChain,
  claim: Claim,
  keccak256: Keccak256,
): Promise<Flaw | null> {
  const { name, local } = source;
  const block = `block ${claim.block} of "${name}"`;
  const invalid = (detail: string): Flaw => ({ code: 'invalid', detail });

  if (claim.block > local.unsafe.number) {
    const tip = await readEvmHeader(reader, name, local.unsafe.number);
    return claim.timestamp < (tip?.timestamp ?? 0)
      ? { code: 'conflict', detail: `${block} cannot have the claimed time, which that chain has passed` }
      : { code: 'future', detail: `${block} has not been seen yet` };
  }
  const [header, log] = await Promise.all([
    readEvmHeader(reader, name, claim.block),
    readEvmLog(reader, name, claim.block, claim.logIndex),
  ]);
  if (!header)
    return {
      code: 'unfetched',
      detail: `${block} is from before the anchor, and its RPC has yet to serve it`,
    };
  if (header.timestamp !== claim.timestamp)
    return invalid(`${block} has the timestamp ${header.timestamp}, not ${claim.timestamp}`);
  if (!log) return invalid(`${block} has no log ${claim.logIndex}`);
  if (log.origin !== claim.origin)
    return invalid(`the source log's origin is ${log.origin}, not ${claim.origin}`);
  if ((await keccak256(payloadOf(log))) !== claim.payloadHash)
    return invalid('the source log has another payload hash');
  return null;
}
