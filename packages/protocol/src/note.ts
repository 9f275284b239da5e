// https://c2sp.org/signed-note
import { concatBytes } from '@noble/hashes/utils';
import { fromHex, parseBase64, toBase64, toHex, toUtf8 } from './encoding';
import { mustHold } from './errors';
import { keyIdOf, type Signer, type Verifier } from './keys';

const KEY_ID_BYTES = 4;
export const MAX_SIGNATURES = 100;

interface NoteSignature {
  readonly signer: string;
  readonly signature: Uint8Array;
}

/** `text` must end in a newline. */
export function signNote(text: string, origin: string, signer: Signer): string {
  return `${text}\n${signatureLine(origin, keyIdOf(origin, signer.publicKey), signer.sign(toUtf8(text)))}`;
}

export function signatureLine(name: string, keyId: string, signature: Uint8Array): string {
  return `— ${name} ${toBase64(concatBytes(fromHex(keyId), signature))}\n`;
}

/** Checks a note's form alone. Each signature's `signer` is a key's name and id, joined by `+`. */
export function parseNote(note: string): { text: string; signatures: NoteSignature[] } {
  mustHold(!/[^\n -\u{10ffff}]|\p{Cs}/u.test(note), 'the note holds a control character or invalid Unicode');
  const split = note.lastIndexOf('\n\n');
  mustHold(split >= 0 && note.endsWith('\n'), 'the note must be text, an empty line, and signature lines');
  const lines = note.slice(split + 2, -1).split('\n');
  mustHold(lines.length <= MAX_SIGNATURES, `the note has more than ${MAX_SIGNATURES} signatures`);
  return { text: note.slice(0, split + 1), signatures: lines.map(parseSignature) };
}

/** Gives the text of a note that this key signed. Other keys' signatures, such as witnesses', are ignored. */
export function verifyNote(note: string, key: Verifier): string {
  const { text, signatures } = parseNote(note);
  const name = `${key.origin}+${key.keyId}`;
  const ours = signatures.filter(({ signer }) => signer === name);
  mustHold(ours.length > 0, `the note is not signed by ${name}`);
  for (const { signature } of ours)
    mustHold(key.verify(toUtf8(text), signature), `the note's signature by ${name} is wrong`);
  return text;
}

/** A verified note without the signatures of other keys, which whoever passed it on may have added. */
export function ownSignature(note: string, key: Verifier): string {
  const { text, signatures } = parseNote(note);
  const own = signatures.find(({ signer }) => signer === `${key.origin}+${key.keyId}`);
  mustHold(own !== undefined, `the note is not signed by ${key.origin}+${key.keyId}`);
  return `${text}\n${signatureLine(key.origin, key.keyId, own.signature)}`;
}

function parseSignature(line: string): NoteSignature {
  const [, name, encoded] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
  const bytes = parseBase64(encoded);
  mustHold(bytes !== undefined && bytes.length > KEY_ID_BYTES, 'the note has a malformed signature line');
  return {
    signer: `${name}+${toHex(bytes.subarray(0, KEY_ID_BYTES))}`,
    signature: bytes.subarray(KEY_ID_BYTES),
  };
}
