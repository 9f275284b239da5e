// https://c2sp.org/tlog-cosignature, in its Ed25519 form.
import { concatBytes } from '@noble/hashes/utils';
import { parseCheckpoint } from './checkpoint';
import { isCount, toUtf8 } from './encoding';
import { PawlError, VerificationError } from './errors';
import { keyIdOf, type Signer, type Verifier } from './keys';
import { parseNote, signatureLine } from './note';

const TIME_BYTES = 8;

const signedMessage = (text: string, seconds: bigint): Uint8Array =>
  toUtf8(`cosignature/v1\ntime ${seconds}\n${text}`);

/** Gives the line, with its newline, that the witness `name` adds to a signed checkpoint at this Unix time. */
export function cosign(note: string, name: string, signer: Signer, seconds: number): string {
  if (!isCount(seconds)) throw new PawlError('invalid', "a cosignature's time is a whole number of seconds");
  const time = new Uint8Array(TIME_BYTES);
  new DataView(time.buffer).setBigUint64(0, BigInt(seconds));
  const signature = signer.sign(signedMessage(parseNote(note).text, BigInt(seconds)));
  return signatureLine(name, keyIdOf(name, signer.publicKey, 'witness'), concatBytes(time, signature));
}

/**
 * Gives this witness's valid line in a signed checkpoint, with its newline, or null. It never throws, so a caller may
 * append a witness's untrusted answer to a checkpoint and pass the whole.
 */
export function cosignatureBy(note: string, witnessKey: Verifier): string | null {
  if (!isCheckpoint(note)) return null;
  const { origin: name, keyId } = witnessKey;
  const { text, signatures } = parseNote(note);
  const valid = signatures.find(
    ({ signer, signature }) => signer === `${name}+${keyId}` && holds(text, signature, witnessKey),
  );
  return valid ? signatureLine(name, keyId, valid.signature) : null;
}

/** An appended answer that has an empty line would change which text is signed. No checkpoint has such a line. */
function isCheckpoint(note: string): boolean {
  try {
    parseCheckpoint(note);
    return true;
  } catch (error) {
    if (error instanceof VerificationError) return false;
    throw error;
  }
}

function holds(text: string, timed: Uint8Array, key: Verifier): boolean {
  if (timed.length <= TIME_BYTES) return false;
  // The spec allows no time above 2^63 - 1, and such a time reads as negative here.
  const seconds = new DataView(timed.buffer, timed.byteOffset).getBigInt64(0);
  return seconds >= 0n && key.verify(signedMessage(text, seconds), timed.subarray(TIME_BYTES));
}
