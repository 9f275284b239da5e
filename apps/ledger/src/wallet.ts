import { createHash, createPrivateKey, createPublicKey, sign, type KeyObject } from 'node:crypto';
import { signedBytes, type Account, type SignedTransfer, type Transfer } from './transfer';

export interface Wallet {
  readonly account: Account;
  transfer(fields: Omit<Transfer, 'from'>): SignedTransfer;
}

/** What comes before an Ed25519 seed in PKCS#8 (RFC 8410). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export function createWallet(privateKey: KeyObject): Wallet {
  const account = createPublicKey(privateKey)
    .export({ type: 'spki', format: 'der' })
    .subarray(-32)
    .toString('hex');
  return {
    account,
    transfer(fields) {
      const transfer = { ...fields, from: account };
      return { ...transfer, signature: sign(null, signedBytes(transfer), privateKey).toString('base64') };
    },
  };
}

/** For examples and tests: whoever knows the name has the key. */
export function demoWallet(name: string): Wallet {
  const seed = createHash('sha256').update(`ledger demo wallet ${name}`).digest();
  return createWallet(
    createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: 'der', type: 'pkcs8' }),
  );
}
