import {
  isHash,
  MIN_OFFSET,
  mustHold,
  PawlError,
  verifyCheckpoint,
  verifyConsistency,
  verifyTlogProof,
} from '@pawl/protocol';
import { parseVerifierKey, txId, type Checkpoint, type TreeHead } from '@pawl/protocol';
import type { Abortable } from './options';
import { readText } from './replies';
import type { Query } from './requester';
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

export function txRoute(id: string): string {
  if (!isHash(id)) throw new PawlError('invalid', 'a transaction id is 64 lowercase hex digits');
  return `/txs/${id}`;
}

export async function readCheckpoint(
  session: Session,
  { since, signal }: Abortable & { readonly since?: string },
): Promise<SignedCheckpoint> {
  const key = await session.key(signal);
  async function read(query: Query): Promise<SignedCheckpoint> {
    const text = await session.requester.request(
      { path: `${session.path}/checkpoint`, query, signal },
      readText,
    );
    return { ...verifyCheckpoint(text, key), text };
  }

  const older = since === undefined ? undefined : verifyCheckpoint(since, key);
  let checkpoint = await read({});
  // A replica that merely lags must not be taken for a log that has shrunk.
  if (older && older.size > checkpoint.size) checkpoint = await read({ [MIN_OFFSET]: 'latest' });
  if (older) await mustExtend(session, older, checkpoint, signal);
  return checkpoint;
}

async function mustExtend(
  session: Session,
  older: TreeHead,
  newer: TreeHead,
  signal: AbortSignal | undefined,
): Promise<void> {
  const [from, to] = [older.size, newer.size];
  mustHold(from <= to, `the node once signed for ${from} transactions, and now has only ${to}`);
  if (from === 0) return;
  verifyConsistency(
    older,
    newer,
    from === to ? [] : await readHashes(session, 'consistency', { from, to }, signal),
  );
}

export async function readProof(
  session: Session,
  id: string,
  { signal }: Abortable,
): Promise<InclusionProof> {
  const path = `${session.path}${txRoute(id)}/proof`;
  const key = await session.key(signal);
  const text = await session.requester.request({ path, signal }, readText);
  return { ...verifyTlogProof(text, id, key), text };
}

export async function readHashes(
  session: Session,
  kind: 'inclusion' | 'consistency',
  query: Readonly<Record<string, number>>,
  signal: AbortSignal | undefined,
): Promise<readonly string[]> {
  return (await session.get<{ hashes: readonly string[] }>(`/proofs/${kind}`, query, signal)).hashes;
}

/** Checks the text of a proof offline. Throws unless it shows that the key signed a tree with this body. */
export function verifyProof(text: string, body: string | Uint8Array, verifierKey: string): InclusionProof {
  return { ...verifyTlogProof(text, txId(body), parseVerifierKey(verifierKey)), text };
}
