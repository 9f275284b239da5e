import type { Reader } from '@pawl/runtime';
import { checksumOf, type Access } from './access-list';
import { isEmptyHeight } from './empty-heights';
import type { EvmLog } from './events';
import { payloadOf, type Claim, type SourceId } from './executing-message';
import type { Flaw } from './graph';
import type { TrackedChain } from './model';
import { readEvmHeader, readEvmLog, requireEvmHeader, type StoredHeader } from './projection';

/** How long after its source a message may be executed. */
export const EXPIRY_SECONDS = 604_800;

/** From `0x` hex to `0x` hex. */
export type Keccak256 = (hex: string) => Promise<string>;

export function checkTiming(claim: SourceId, executedAt: number): Flaw | null {
  const age = executedAt - claim.timestamp;
  if (age < 0) return { code: 'invalid', detail: 'it claims a source that is later than itself' };
  if (age > EXPIRY_SECONDS)
    return { code: 'expired', detail: `its source is more than ${EXPIRY_SECONDS} s older` };
  return null;
}

const invalid = (detail: string): Flaw => ({ code: 'invalid', detail });

/** Null if `source` holds, at or below its local-unsafe head, a log that matches the claim in every field. */
export async function checkClaim(
  reader: Reader,
  source: TrackedChain,
  claim: Claim | Access,
  keccak256: Keccak256,
): Promise<Flaw | null> {
  const log = await findLog(reader, source, claim);
  if ('code' in log) return log;
  if ('checksum' in claim) {
    const matches = (await checksumOf(claim, log, keccak256)) === claim.checksum;
    return matches ? null : invalid('the source log has another checksum');
  }
  if (log.origin !== claim.origin)
    return invalid(`the source log's origin is ${log.origin}, not ${claim.origin}`);
  if ((await keccak256(payloadOf(log))) !== claim.payloadHash)
    return invalid('the source log has another payload hash');
  return null;
}

async function findLog(reader: Reader, source: TrackedChain, id: SourceId): Promise<EvmLog | Flaw> {
  const { name, local } = source;
  const block = `block ${id.block} of "${name}"`;
  if (id.block > local.unsafe.number) {
    const tip = await requireEvmHeader(reader, name, local.unsafe.number);
    return id.timestamp < tip.timestamp
      ? { code: 'conflict', detail: `${block} cannot have the claimed time, which that chain has passed` }
      : { code: 'future', detail: `${block} has not been seen yet` };
  }
  const [header, log] = await Promise.all([
    headerOf(reader, source, id.block),
    readEvmLog(reader, name, id.block, id.logIndex),
  ]);
  if (!header)
    return {
      code: 'unfetched',
      detail: `${block} is from before the anchor, and its RPC has yet to serve it`,
    };
  if (isEmptyHeight(header)) return invalid(`"${name}" has no block at height ${id.block}`);
  if (header.timestamp !== id.timestamp)
    return invalid(`${block} has the timestamp ${header.timestamp}, not ${id.timestamp}`);
  return log ?? invalid(`${block} has no log ${id.logIndex}`);
}

/** Null for a block past the tip, and for one before the anchor that nothing has asked for. */
export async function headerOf(
  reader: Reader,
  { name, local, followed }: TrackedChain,
  number: number,
): Promise<StoredHeader | null> {
  if (number > local.unsafe.number) return null;
  return (number < (followed?.anchor ?? 0) ? readEvmHeader : requireEvmHeader)(reader, name, number);
}
