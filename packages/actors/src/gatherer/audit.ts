import { blockLogKey, mustHold, parseCheckpoint, rootAt, verifyCheckpoint } from '@pawl/protocol';
import type { Audited } from '../definition';
import type { CheckpointWitnessed } from './events';
import { LOG_TITLES, signedHead, STORED_LOGS } from './logs';

/** The journal does not hold the policy, so the cosignatures are left to `pawl verify --policy`. */
export function auditSignature({ log, size, checkpoint }: CheckpointWitnessed, audited: Audited): void {
  const { before, chain, verifier } = audited;
  const signed = verifyCheckpoint(checkpoint, log === 'txs' ? verifier() : blockLogKey(verifier()));
  mustHold(
    signed.size === size,
    `a witnessed checkpoint of size ${signed.size} is recorded as of size ${size}`,
  );
  mustHold(
    size <= (signedHead(before, chain, log)?.size ?? -1),
    `size ${size} of the ${LOG_TITLES[log]} is witnessed before it is signed`,
  );
}

export async function auditRoot(
  { log, size, checkpoint }: CheckpointWitnessed,
  { view, chain }: Audited,
): Promise<void> {
  mustHold(
    parseCheckpoint(checkpoint).root === (await rootAt(size, STORED_LOGS[log].tileReader(view, chain))),
    `the witnessed checkpoint of size ${size} is not that of the ${LOG_TITLES[log]}`,
  );
}
