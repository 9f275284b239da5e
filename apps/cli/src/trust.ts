import { verifierKeyIn, type ConnectOptions, type TrustOptions } from '@pawl/client';
import { cosigners, parsePolicy, parseVerifierKey } from '@pawl/protocol';
import { asUsage } from './failure';
import type { TrustFlags } from './flags';
import { readDecoded } from './input/saved-text';

/** Reads `--key` and `--policy`. The result has a `verifierKey` if either of them names the chain's key. */
export async function readTrust({ chain, key, policy: file }: TrustFlags): Promise<TrustOptions> {
  if (key !== undefined) await asUsage('--key', () => parseVerifierKey(key));
  if (file === undefined) return { verifierKey: key };
  const policy = await readDecoded(file);
  return {
    policy,
    verifierKey: await asUsage(file, () => verifierKeyIn({ chain, verifierKey: key, policy })),
  };
}

/** Pins the key that a node reported. Under a policy the client must ask by itself, since it then checks the key's name. */
export function pinned(options: ConnectOptions, verifierKey: string | undefined): ConnectOptions {
  return options.policy === undefined ? { ...options, verifierKey } : options;
}

/** The policy's names for those who cosigned a checkpoint. Undefined without a policy. */
export function witnessesOf(checkpoint: string, { policy }: TrustOptions): string[] | undefined {
  return policy === undefined ? undefined : cosigners(checkpoint, parsePolicy(policy));
}

export const listWitnesses = (names: readonly string[]): string =>
  names.join(', ') || 'none, as the policy allows';
