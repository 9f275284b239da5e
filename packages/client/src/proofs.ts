import {
  isHash,
  MIN_OFFSET,
  mustHold,
  PawlError,
  txId,
  verifyCheckpoint,
  verifyConsistency,
  verifyQuorum,
  verifyTlogProof,
} from '@pawl/protocol';
import type { Checkpoint, Query, TreeHead } from '@pawl/protocol';
import type { SignedLog } from './logs';
import { patienceOf, untilReady } from './not-yet';
import type { Abortable, ProveOptions, TrustOptions } from './options';
import { readText } from './replies';
import type { Session } from './session';
import { mustMeetPolicy, offlineTrust, type Trust } from './trust';

export interface SignedCheckpoint extends Checkpoint {
  /** The C2SP signed note. Keep it, and pass it as `since` later. */
  readonly text: string;
}

export interface InclusionProof extends Checkpoint {
  readonly index: number;
  /** The C2SP tlog-proof, which anyone with the key and the body can check offline. */
  readonly text: string;
}

export function requireId(id: string): void {
  if (!isHash(id)) throw new PawlError('invalid', 'a transaction id is 64 lowercase hex digits');
}

/** Under a policy this is the newest checkpoint that the node has cosignatures for, and it must meet the policy. */
export async function readCheckpoint(
  session: Session,
  log: SignedLog,
  { since, signal }: Abortable & { readonly since?: string },
): Promise<SignedCheckpoint> {
  const key = log.keyOf(await session.key(signal));
  async function read(query: Query): Promise<SignedCheckpoint> {
    const text = await session.requester.request(
      { ...session.call(log.checkpoint, {}, signal), query },
      readText,
    );
    return { ...verifyCheckpoint(text, key), text };
  }

  const older = since === undefined ? undefined : verifyCheckpoint(since, key);
  const { policy, cosigned } = session;
  let checkpoint = await read(cosigned);
  // A replica that merely lags must not be taken for a log that has shrunk.
  if (older && older.size > checkpoint.size) checkpoint = await read({ ...cosigned, [MIN_OFFSET]: 'latest' });
  if (policy) verifyQuorum(checkpoint.text, policy);
  if (older && older.size > checkpoint.size && cosigned.witnessed) {
    // The witnesses may only be behind. The log itself must not be.
    await mustExtend(session, log, older, await read({ [MIN_OFFSET]: 'latest' }), signal);
    await mustExtend(session, log, checkpoint, older, signal);
    throw new PawlError(
      'not_yet',
      `the witnesses have cosigned only ${checkpoint.size} of the ${older.size} ${log.entries} that were verified before`,
    );
  }
  if (older) await mustExtend(session, log, older, checkpoint, signal);
  return checkpoint;
}

async function mustExtend(
  session: Session,
  log: SignedLog,
  older: TreeHead,
  newer: TreeHead,
  signal: AbortSignal | undefined,
): Promise<void> {
  const [from, to] = [older.size, newer.size];
  mustHold(from <= to, `the node once signed for ${from} ${log.entries}, and now has only ${to}`);
  if (from === 0) return;
  const { hashes } = from === to ? { hashes: [] } : await session.get(log.consistency, { from, to }, signal);
  verifyConsistency(older, newer, hashes);
}

export async function readProof(
  session: Session,
  id: string,
  { signal, timeoutMs = 0 }: ProveOptions,
): Promise<InclusionProof> {
  requireId(id);
  const patience = patienceOf({ signal, timeoutMs });
  const key = await session.key(signal);
  const call = session.call('getTxProof', { id, ...session.cosigned }, signal);
  const text = await untilReady(session, patience, () => session.requester.request(call, readText));
  return checkProof(text, id, { key, policy: session.policy });
}

/**
 * Checks the text of a proof offline. Throws unless it shows that the key signed a tree with this body.
 * `trusted` is the verifier key, or options with a policy.
 */
export function verifyProof(
  text: string,
  body: string | Uint8Array,
  trusted: string | TrustOptions,
): InclusionProof {
  return checkProof(text, txId(body), offlineTrust(trusted));
}

function checkProof(text: string, id: string, { key, policy }: Trust): InclusionProof {
  const proven = verifyTlogProof(text, id, key);
  mustMeetPolicy(text, policy);
  return { ...proven, text };
}
