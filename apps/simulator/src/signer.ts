import type { Signer } from '@pawl/protocol';
import { nativeSigner } from '../../../test/support/signer';

export const signerOf = (seedByte: number): Signer => nativeSigner(new Uint8Array(32).fill(seedByte));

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
