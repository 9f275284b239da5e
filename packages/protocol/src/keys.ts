// Keys as https://c2sp.org/signed-note names them.
import { ed25519 } from '@noble/curves/ed25519';
import { concatBytes } from '@noble/hashes/utils';
import { nodeCrypto } from '@pawl/hash';
import { sha256Hex } from './digest';
import { parseBase64, toBase64, toUtf8 } from './encoding';
import { PawlError } from './errors';

/** The signature type that starts an Ed25519 key. A witness's differs, since a cosignature also covers a time. */
const ED25519_TYPES = { log: 0x01, witness: 0x04 } as const;
type KeyRole = keyof typeof ED25519_TYPES;

const NOT_ED25519 = 'the verifier key does not end in an Ed25519 public key. Check that it was copied whole';
const PUBLIC_KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;

/** What comes before the raw key in an Ed25519 SubjectPublicKeyInfo, as base64. */
const SPKI_PREFIX = 'MCowBQYDK2VwAyEA';

/** An Ed25519 private key. */
export interface Signer {
  readonly publicKey: Uint8Array;
  sign(message: Uint8Array): Uint8Array;
}

/** A parsed verifier key: a log's origin or a witness's name, and its Ed25519 public key. */
export interface Verifier {
  readonly origin: string;
  /** 8 hex digits. */
  readonly keyId: string;
  readonly publicKey: Uint8Array;
  verify(message: Uint8Array, signature: Uint8Array): boolean;
}

/** A signer in plain JavaScript, for tests and simulations. */
export function signerFromSeed(seed: Uint8Array): Signer {
  return { publicKey: ed25519.getPublicKey(seed), sign: (message) => ed25519.sign(message, seed) };
}

/** Whether this can name a key: not empty, and free of spaces, control characters and `+`. */
export function isOrigin(text: string): boolean {
  return /^[^\s\p{Cc}\p{Cs}+]+$/u.test(text);
}

export function keyIdOf(origin: string, publicKey: Uint8Array, role: KeyRole = 'log'): string {
  if (!isOrigin(origin))
    throw new PawlError('invalid', 'an origin must not be empty, or hold spaces, control characters or "+"');
  const type = Uint8Array.of(ED25519_TYPES[role]);
  return sha256Hex(concatBytes(toUtf8(`${origin}\n`), type, publicKey)).slice(0, 8);
}

export const verifierKeyOf = (origin: string, publicKey: Uint8Array): string =>
  formatKey(origin, publicKey, 'log');

export const witnessKeyOf = (name: string, publicKey: Uint8Array): string =>
  formatKey(name, publicKey, 'witness');

export const parseVerifierKey = (text: string): Verifier => parseKey(text, 'log');

/** The `origin` of the result is the witness's name. */
export const parseWitnessKey = (text: string): Verifier => parseKey(text, 'witness');

/** Reads a key that is not Ed25519, such as an ML-DSA key, as one that accepts no signature. Gives null for Ed25519. */
export function parseUnsupportedKey(text: string): Verifier | null {
  const { origin, keyId, type, publicKey } = splitKey(text);
  if (type === ED25519_TYPES.log || type === ED25519_TYPES.witness) return null;
  return { origin, keyId, publicKey, verify: () => false };
}

function formatKey(name: string, publicKey: Uint8Array, role: KeyRole): string {
  const typed = Uint8Array.of(ED25519_TYPES[role], ...publicKey);
  return `${name}+${keyIdOf(name, publicKey, role)}+${toBase64(typed)}`;
}

function splitKey(text: string): Omit<Verifier, 'verify'> & { readonly type: number | undefined } {
  const match = /^([^+]+)\+([0-9a-f]{8})\+(.+)$/.exec(text.trim());
  if (!match) throw new PawlError('invalid', 'a verifier key has the form ORIGIN+8 HEX DIGITS+BASE64');
  const [, origin = '', keyId = '', encoded] = match;
  const typed = parseBase64(encoded);
  if (!typed || typed.length < 2) throw new PawlError('invalid', NOT_ED25519);
  return { origin, keyId, type: typed[0], publicKey: typed.slice(1) };
}

function parseKey(text: string, role: KeyRole): Verifier {
  const { origin, keyId, type, publicKey } = splitKey(text);
  const other = role === 'log' ? 'witness' : 'log';
  if (type === ED25519_TYPES[other])
    throw new PawlError('invalid', `this is the key of a ${other}, where the key of a ${role} is needed`);
  if (type !== ED25519_TYPES[role] || publicKey.length !== PUBLIC_KEY_BYTES)
    throw new PawlError('invalid', NOT_ED25519);
  if (keyIdOf(origin, publicKey, role) !== keyId)
    throw new PawlError(
      'invalid',
      'the parts of the verifier key do not match; check that it was copied whole',
    );
  const verify = ed25519Verifier(publicKey);
  return {
    origin,
    keyId,
    publicKey,
    verify: (message, signature) => signature.length === SIGNATURE_BYTES && verify(message, signature),
  };
}

function ed25519Verifier(publicKey: Uint8Array): Verifier['verify'] {
  if (!nodeCrypto)
    return (message, signature) => ed25519.verify(signature, message, publicKey, { zip215: false });
  const { createPublicKey, verify } = nodeCrypto;
  const key = createPublicKey({
    key: SPKI_PREFIX + toBase64(publicKey),
    encoding: 'base64',
    format: 'der',
    type: 'spki',
  });
  return (message, signature) => verify(null, message, key, signature);
}
