// `pawl verify --proof`, which tells the kind of a proof from its file.
import { readFile } from 'node:fs/promises';
import { verifyProof, verifyReceiptProof, verifyStateProof, type TrustOptions } from '@pawl/client';
import { isErrorCode, mustHold, parseTlogProof, txId, VerificationError } from '@pawl/protocol';
import { inclusionClaim, receiptClaim, stateClaim, type Claim } from '../claims';
import { asUsage, UsageError } from '../failure';
import { readSavedText } from '../input/saved-text';
import { notice, printJson, printLine, printTable } from '../output';
import { listWitnesses, witnessesOf } from '../trust';
import type { VerifyFlags } from './verify';

type KeyedTrust = TrustOptions & { readonly verifierKey: string };

export async function verifyProofFile(file: string, flags: VerifyFlags, trust: KeyedTrust): Promise<void> {
  const text = await readSavedText(file);
  const bodyFile = flags.body;
  const body =
    bodyFile === undefined ? undefined : await asUsage(`cannot read ${bodyFile}`, () => readFile(bodyFile));
  try {
    const { sentence, details, facts } = claimOf(text, body, trust);
    const witnesses = witnessesOf(checkpointIn(text), trust);
    if (flags.json) return printJson({ ok: true, ...facts, witnesses, problems: [] });
    printLine(`ok: ${sentence}`);
    printTable(witnesses ? [...details, ['witnesses', listWitnesses(witnesses)]] : details);
  } catch (error) {
    if (error instanceof VerificationError && body?.at(-1) === 0x0a)
      notice(`${bodyFile} ends in a line end, which counts as part of the body; \`pawl submit\` drops them`);
    throw error;
  }
}

function claimOf(text: string, body: Buffer | undefined, trust: KeyedTrust): Claim {
  if (isTlogProof(text)) {
    if (!body) throw new UsageError("the proof of a transaction's place needs --body, with its exact bytes");
    return inclusionClaim(verifyProof(text, body, trust), txId(body));
  }
  const proof = parseProof(text);
  if ('receipt' in proof) {
    const verified = verifyReceiptProof(proof, trust);
    mustHold(!body || txId(body) === verified.receipt.id, 'the receipt is that of another body');
    return receiptClaim(verified, trust.verifierKey);
  }
  if ('code' in proof && isErrorCode(proof.code))
    throw new VerificationError(`the file holds no proof, but a node's answer "${proof.code}"`);
  if (body) throw new UsageError('--body is only for the proof of a transaction or of a receipt');
  return stateClaim(verifyStateProof(proof, trust), trust.verifierKey);
}

const isTlogProof = (text: string): boolean => text.startsWith('c2sp.org/');

/** Takes a proof of any kind that was verified. */
function checkpointIn(text: string): string {
  return parseTlogProof(isTlogProof(text) ? text : (parseProof(text) as { logProof: string }).logProof)
    .checkpoint;
}

function parseProof(text: string): object {
  mustHold(text.startsWith('{'), 'the file is not a proof, which is a JSON object or a C2SP tlog-proof');
  try {
    return JSON.parse(text) as object;
  } catch (cause) {
    throw new VerificationError(`the proof is cut, or is not JSON: ${(cause as Error).message}`, { cause });
  }
}
