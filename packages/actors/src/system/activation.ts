// How a chain comes to have system transactions: one record in its state, written as a block opens.
import {
  canonicalJson,
  ConfigError,
  parseBase64,
  parseVerifierKey,
  sha256Hex,
  toBase64,
  toUtf8,
  type Signer,
} from '@pawl/protocol';
import { scanState, readStateValue } from '../block-producer/app-state';
import type { StateWrite } from '../block-producer/results';
import type { Core } from '../core';
import type { Identity } from '../sequencer/identity';
import type { Stamp } from './claims';
import { RESERVED_KEYS, RESERVED_PREFIX } from './reserved';

export const ACTIVATION_KEY = `${RESERVED_PREFIX}activation`;

export interface Activation extends Stamp {
  /** A body below this index is an ordinary transaction, whatever it looks like. */
  readonly index: number;
  /** Before activation an app may write any key. Only the chain's key can make this. */
  readonly signature: string;
}

const messageOf = (origin: string, asOf: number): Uint8Array =>
  toUtf8(`pawl activation v1\n${origin}\n${asOf}\n`);

/**
 * The salt of a chain that is activated when it has executed `asOf` transactions. Nobody without the key can foresee
 * it, and a node that restarts before the activation is durable comes to the same one.
 */
export function saltFor(origin: string, asOf: number, signer: Signer): Omit<Activation, 'index'> {
  const signature = signer.sign(messageOf(origin, asOf));
  return { asOf, salt: sha256Hex(signature).slice(0, 32), signature: toBase64(signature) };
}

export const activationWrite = (activation: Activation): StateWrite => [
  ACTIVATION_KEY,
  canonicalJson(activation),
];

/** Whether this value of `ACTIVATION_KEY` is Pawl's own. */
export function isActivation(json: string, { origin, verifierKey }: Identity): boolean {
  const { asOf, signature } = (JSON.parse(json) ?? {}) as Partial<Activation>;
  const bytes = typeof signature === 'string' ? parseBase64(signature) : null;
  if (!bytes || typeof asOf !== 'number') return false;
  return parseVerifierKey(verifierKey).verify(messageOf(origin, asOf), bytes);
}

export async function isActivated(
  { log }: Pick<Core, 'log'>,
  chain: string,
  identity: Identity,
): Promise<boolean> {
  return isActivation(await log.read((view) => readStateValue(view, chain, ACTIVATION_KEY)), identity);
}

/** Throws if the app has keys that activation would take from it. */
export async function requireNoReservedKeys({ log }: Pick<Core, 'log'>, chain: string): Promise<void> {
  const scan = { ...RESERVED_KEYS, limit: 1, reverse: false };
  const [[key] = []] = (await log.read((view) => scanState(view, chain, scan))).entries;
  if (key === undefined) return;
  throw new ConfigError(
    `The app of "${chain}" has onTimer or onLog, which need the keys that begin with "\\u0000pawl/", and its state ` +
      `has the key ${JSON.stringify(key)}. First move such keys, with a version that has neither hook.`,
  );
}
