// Keys as https://c2sp.org/signed-note names them.
import { ed25519 } from '@noble/curves/ed25519';
import { concatBytes } from '@noble/hashes/utils';
import { nodeCrypto } from '@pawl/hash';
import { sha256Hex } from './digest';
import { parseBase64, toBase64, toUtf8 } from './encoding';
import { PawlError } from './errors';

const ED25519_TYPE = 0x01;
const PUBLIC_KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;

/** What comes before the raw key in an Ed25519 SubjectPublicKeyInfo, as base64. */
const SPKI_PREFIX = 'MCowBQYDK2VwAyEA';

/** An Ed25519 private key. */
export interface Signer {
  readonly publicKey: Uint8Array;
  sign(message: Uint8Array): Uint8Array;
}

/** A parsed verifier key: a chain's origin and its Ed25519 public key. */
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

export function keyIdOf(origin: string, publicKey: Uint8Array): string {
  if (!isOrigin(origin))
    throw new PawlError('invalid', 'an origin must not be empty, or hold spaces, control characters or "+"');
  return sha256Hex(concatBytes(toUtf8(`${origin}\n`), Uint8Array.of(ED25519_TYPE), publicKey)).slice(0, 8);
}

export function verifierKeyOf(origin: string, publicKey: Uint8Array): string {
  return `${origin}+${keyIdOf(origin, publicKey)}+${toBase64(Uint8Array.of(ED25519_TYPE, ...publicKey))}`;
}

export function parseVerifierKey(text: string): Verifier {
  const match = /^([^+]+)\+([0-9a-f]{8})\+(.+)$/.exec(text.trim());
  if (!match) throw new PawlError('invalid', 'a verifier key has the form ORIGIN+8 HEX DIGITS+BASE64');
  const [, origin = '', keyId = '', encoded] = match;
  const typed = parseBase64(encoded);
  if (typed?.length !== 1 + PUBLIC_KEY_BYTES || typed[0] !== ED25519_TYPE)
    throw new PawlError('invalid', 'the verifier key does not end in an Ed25519 public key');
  const publicKey = typed.slice(1);
  if (keyIdOf(origin, publicKey) !== keyId)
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
