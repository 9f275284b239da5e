import { createPrivateKey, createPublicKey, sign } from 'node:crypto';
import type { Signer } from '@pawl/protocol';

/** What comes before the seed in an Ed25519 PKCS#8 key. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export function signerOf(seedByte: number): Signer {
  const der = Buffer.concat([PKCS8_PREFIX, Buffer.alloc(32, seedByte)]);
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  const publicKey = createPublicKey(key).export({ format: 'der', type: 'spki' }).subarray(-32);
  return { publicKey, sign: (message) => sign(null, message, key) };
}

const KEY = signerOf(1);
export const ANOTHER_KEY = signerOf(2);

/** The node's key. It remembers what it signed, so that the model's signatures cost nothing where they agree. */
export function rememberingSigner(): Signer {
  const signatures = new Map<string, Uint8Array>();
  return {
    publicKey: KEY.publicKey,
    sign(message) {
      const text = Buffer.from(message).toString('latin1');
      const signature = signatures.get(text) ?? KEY.sign(message);
      signatures.set(text, signature);
      return signature;
    },
  };
}
