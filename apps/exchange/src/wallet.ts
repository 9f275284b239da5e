import { createHash } from 'node:crypto';
import sodium from 'sodium-native';
import type { Action } from './request';

export interface Wallet {
  readonly owner: string;
  /** The nonce of the next request. */
  nonce: number;
  /** Gives the body to submit. */
  sign(action: Action): string;
}

/** For examples and tests: whoever knows the name has the key. */
export function demoWallet(name: string, origin: string): Wallet {
  const publicKey = Buffer.alloc(sodium.crypto_sign_PUBLICKEYBYTES);
  const secretKey = Buffer.alloc(sodium.crypto_sign_SECRETKEYBYTES);
  sodium.crypto_sign_seed_keypair(publicKey, secretKey, createHash('sha256').update(name).digest());
  const wallet: Wallet = {
    owner: publicKey.toString('hex'),
    nonce: 0,
    sign(action) {
      const json = JSON.stringify({ ...action, origin, owner: wallet.owner, nonce: wallet.nonce++ });
      const signature = Buffer.alloc(sodium.crypto_sign_BYTES);
      sodium.crypto_sign_detached(signature, Buffer.from(json), secretKey);
      return `${json} ${signature.toString('hex')}`;
    },
  };
  return wallet;
}
