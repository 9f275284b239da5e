import {
  isHash,
  MIN_OFFSET,
  mustHold,
  parseVerifierKey,
  PawlError,
  txId,
  verifyCheckpoint,
  verifyConsistency,
  verifyTlogProof,
} from '@pawl/protocol';
import type { Checkpoint, Query, TreeHead } from '@pawl/protocol';
import type { SignedLog } from './logs';
import type { Abortable } from './options';
import { readText } from './replies';
import type { Session } from './session';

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
  let checkpoint = await read({});
  // A replica that merely lags must not be taken for a log that has shrunk.
  if (older && older.size > checkpoint.size) checkpoint = await read({ [MIN_OFFSET]: 'latest' });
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
  { signal }: Abortable,
): Promise<InclusionProof> {
  requireId(id);
  const key = await session.key(signal);
  const text = await session.requester.request(session.call('getTxProof', { id }, signal), readText);
  return { ...verifyTlogProof(text, id, key), text };
}

/** Checks the text of a proof offline. Throws unless it shows that the key signed a tree with this body. */
export function verifyProof(text: string, body: string | Uint8Array, verifierKey: string): InclusionProof {
  return { ...verifyTlogProof(text, txId(body), parseVerifierKey(verifierKey)), text };
}
