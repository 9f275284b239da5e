import { createPublicKey, verify } from 'node:crypto';

/** An Ed25519 public key, in lowercase hex. */
export type Account = string;

export interface Transfer {
  /** The chain that it is for, so that it cannot be replayed on another. */
  readonly origin: string;
  readonly from: Account;
  readonly to: Account;
  /** The name of another ledger on this node, if the money is to be claimed there. */
  readonly toChain?: string;
  /** A whole number as a decimal string, since JSON's numbers are exact only to 2^53. */
  readonly amount: string;
  /** How many transfers `from` has made before this one. */
  readonly nonce: number;
}

export interface SignedTransfer extends Transfer {
  /** Of `signedBytes`, in base64. */
  readonly signature: string;
}

const ACCOUNT = /^[0-9a-f]{64}$/;
const AMOUNT = /^[1-9][0-9]{0,77}$/;

export function signedBytes({ origin, from, to, toChain, amount, nonce }: Transfer): Buffer {
  const fields = ['ledger transfer v1', origin, from, to, amount, nonce];
  return Buffer.from(JSON.stringify(toChain === undefined ? fields : [...fields, toChain]));
}

export function parseAccount(field: string, value: unknown): Account {
  if (typeof value === 'string' && ACCOUNT.test(value)) return value;
  throw new Error(`${field} must be an Ed25519 public key: 64 lowercase hex digits`);
}

export function parseAmount(field: string, value: unknown): string {
  if (typeof value === 'string' && AMOUNT.test(value)) return value;
  throw new Error(`${field} must be a positive whole number in a string, such as "25"`);
}

/** Throws unless this is a well-formed transfer that its sender signed. */
export function verifyTransfer(json: unknown): Transfer {
  const { origin, from, to, toChain, amount, nonce, signature } = (json ?? {}) as Record<string, unknown>;
  if (typeof origin !== 'string') throw new Error("origin must be the chain's origin");
  if (typeof nonce !== 'number' || !Number.isSafeInteger(nonce) || nonce < 0)
    throw new Error('nonce must be a whole number, 0 or more');
  if (toChain !== undefined && typeof toChain !== 'string') throw new Error("toChain must be a chain's name");
  const transfer = {
    origin,
    from: parseAccount('from', from),
    to: parseAccount('to', to),
    toChain,
    amount: parseAmount('amount', amount),
    nonce,
  };
  if (typeof signature !== 'string' || !isSignedBy(transfer.from, signedBytes(transfer), signature))
    throw new Error("signature is not the sender's");
  return transfer;
}

function isSignedBy(account: Account, message: Buffer, signature: string): boolean {
  const x = Buffer.from(account, 'hex').toString('base64url');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
  return verify(null, message, key, Buffer.from(signature, 'base64'));
}
