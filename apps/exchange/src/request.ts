// What a trader sends: a line of JSON, a space, and the Ed25519 signature of that JSON in hex.
import sodium from 'sodium-native';

export type Asset = 'base' | 'quote';
export type Side = 'buy' | 'sell';

export type Action =
  /** Trades up to `size` of the base, at `price` in the quote or better. What is left rests until `goodTill`, if given. */
  | { type: 'place'; side: Side; price: number; size: number; goodTill?: number }
  /** `order` is the nonce that the order was placed with. */
  | { type: 'cancel'; order: number }
  /** With `to`, an address on an EVM chain, a bridge pays. Without it, the bank does. */
  | { type: 'withdraw'; asset: Asset; amount: number; to?: string };

export type Request = Action & {
  /** The chain that it is for, so that it cannot be replayed on another. */
  origin: string;
  /** An Ed25519 public key in hex. */
  owner: string;
  /** How many requests the owner has made before. */
  nonce: number;
};

/** A price times a size is then exact in a number. */
const [MAX_PRICE, MAX_SIZE] = [1e6, 1e9];
const SIGNATURE_DIGITS = 128;

/** Throws unless the body is a well-formed request for this chain, signed by its owner. */
export function verifyRequest(body: Uint8Array, origin: string): Request {
  const bytes = Buffer.from(body);
  const message = bytes.subarray(0, -SIGNATURE_DIGITS - 1);
  const ending = bytes.toString('latin1', message.length);
  // With only one way to spell it, nobody can send another's request under a new id.
  if (!/^ [0-9a-f]{128}$/.test(ending))
    throw new Error('A request is JSON, a space and a signature in lowercase hex');
  const signature = Buffer.from(ending.slice(1), 'hex');
  const request = JSON.parse(message.toString()) as Request;
  if (request.origin !== origin) throw new Error(`origin must be ${origin}`);
  checkOwner(request.owner);
  checkWhole('nonce', request.nonce, 0);
  checkAction(request);
  if (!sodium.crypto_sign_verify_detached(signature, message, Buffer.from(request.owner, 'hex')))
    throw new Error("The signature is not the owner's");
  return request;
}

function checkAction(action: Action): void {
  if (action.type === 'cancel') return checkWhole('order', action.order, 0);
  if (action.type === 'withdraw') return checkWithdrawal(action);
  if (action.type !== 'place') throw new Error('type must be place, cancel or withdraw');
  if (action.side !== 'buy' && action.side !== 'sell') throw new Error('side must be buy or sell');
  checkWhole('price', action.price, 1, MAX_PRICE);
  checkWhole('size', action.size, 1, MAX_SIZE);
  if (action.goodTill !== undefined) checkWhole('goodTill', action.goodTill, 0);
}

function checkWithdrawal(action: Extract<Action, { type: 'withdraw' }>): void {
  checkFunds(action);
  const { to } = action;
  if (to !== undefined && (typeof to !== 'string' || !/^0x(?!0+$)[0-9a-fA-F]{40}$/.test(to)))
    throw new Error('to must be an address: 0x and 40 hex digits, not all zeros');
}

export function checkOwner(owner: unknown): void {
  if (typeof owner !== 'string' || !/^[0-9a-f]{64}$/.test(owner))
    throw new Error('owner must be an Ed25519 public key: 64 lowercase hex digits');
}

export function checkFunds({ asset, amount }: { asset: Asset; amount: number }): void {
  if (asset !== 'base' && asset !== 'quote') throw new Error('asset must be base or quote');
  checkWhole('amount', amount, 1);
}

function checkWhole(name: string, value: number, least: number, most = Number.MAX_SAFE_INTEGER): void {
  if (!Number.isInteger(value) || value < least || value > most)
    throw new Error(`${name} must be a whole number from ${least} to ${most}`);
}
