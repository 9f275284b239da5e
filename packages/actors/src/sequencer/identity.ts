import { ConfigError, parseVerifierKey, sha256Hex, toHex, verifierKeyOf, type Signer } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import { sequencer } from './model';

export interface Identity {
  readonly origin: string;
  readonly verifierKey: string;
}

export function originOf(origin: string | null, signer: Signer): string {
  return origin ?? `pawl.local/${sha256Hex(signer.publicKey).slice(0, 8)}`;
}

/** A chain's origin and key are fixed at genesis. Signing under others would make a second history. */
export function identityOf(
  states: States,
  chain: string,
  signer: Signer,
  configured: { readonly origin: string | null; readonly keyName: string },
): Identity {
  const origin = `${originOf(configured.origin, signer)}/${chain}`;
  const stored = states.of(sequencer, chain).identity;
  if (!stored) return { origin, verifierKey: verifierKeyOf(origin, signer.publicKey) };
  if (toHex(parseVerifierKey(stored.verifierKey).publicKey) !== toHex(signer.publicKey)) {
    throw new ConfigError(
      `Chain "${chain}" was signed with another key than ${configured.keyName}. ` +
        `Put back the private key of ${stored.verifierKey}, or name it as keyFile in the config.`,
    );
  }
  if (stored.origin !== origin) {
    throw new ConfigError(
      `Chain "${chain}" has the origin ${stored.origin}, which is fixed, but the config makes it ${origin}. ` +
        `Set "origin: ${stored.origin.slice(0, -chain.length - 1)}".`,
    );
  }
  return stored;
}
