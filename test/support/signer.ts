import { createPrivateKey, createPublicKey, sign } from 'node:crypto';
import type { Signer } from '@pawl/protocol';

/** What comes before the seed in an Ed25519 PKCS#8 key. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** Gives the signatures that `signerFromSeed` does, at a small part of the cost of its pure JavaScript. */
export function nativeSigner(seed: Uint8Array): Signer {
  const key = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: 'der', type: 'pkcs8' });
  const publicKey = createPublicKey(key).export({ format: 'der', type: 'spki' }).subarray(-32);
  return {
    publicKey: new Uint8Array(publicKey),
    sign: (message) => new Uint8Array(sign(null, message, key)),
  };
}
