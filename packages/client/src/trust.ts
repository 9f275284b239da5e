// What a verifier trusts: a chain's key, and perhaps a policy that asks for witnesses.
import { parsePolicy, parseVerifierKey, PawlError, toHex, verifierKeyOf, verifyQuorum } from '@pawl/protocol';
import { parseTlogProof, type Policy, type Verifier } from '@pawl/protocol';
import type { TrustOptions } from './options';

export const DEFAULT_CHAIN = 'main';

export interface Trust {
  readonly key: Verifier;
  readonly policy: Policy | undefined;
}

export function readPolicy(text: string | undefined): Policy | undefined {
  if (text !== undefined && typeof text !== 'string')
    throw new PawlError('invalid', 'policy must be the text of a policy file');
  return text === undefined ? undefined : parsePolicy(text);
}

/** The key that was given, which a policy that lists logs must list too. Or else the policy's key for the chain. */
export function chainKeyIn(
  policy: Policy | undefined,
  verifierKey: string | undefined,
  chain: string,
): Verifier | undefined {
  const given = verifierKey === undefined ? undefined : parseVerifierKey(verifierKey);
  if (!policy?.logs.length) return given;
  const listed = policy.logs.filter(({ supported }) => supported).map(({ key }) => key);
  if (given) {
    if (listed.some((key) => isSameKey(key, given))) return given;
    throw new PawlError('invalid', `the policy has no log line with this key of ${given.origin}`);
  }
  const fitting = listed.filter((key) => isKeyOf(chain, key));
  if (fitting.length === 1) return fitting[0];
  const origins = policy.logs.map(({ key }) => key.origin).join(', ');
  const count = fitting.length === 0 ? 'no log' : 'several logs';
  throw new PawlError(
    'invalid',
    `the policy has ${count} for the chain ${chain}; name the chain or give its key. The policy lists ${origins}`,
  );
}

/** A chain's origin ends in its name. */
export const isKeyOf = (chain: string, { origin }: Verifier): boolean => origin.endsWith(`/${chain}`);

const isSameKey = (a: Verifier, b: Verifier): boolean =>
  a.origin === b.origin && toHex(a.publicKey) === toHex(b.publicKey);

/** The verifier key that these options name, or undefined if they leave it to the node. */
export function verifierKeyIn({
  policy,
  verifierKey,
  chain = DEFAULT_CHAIN,
}: TrustOptions): string | undefined {
  const key = chainKeyIn(readPolicy(policy), verifierKey, chain);
  return key && verifierKeyOf(key.origin, key.publicKey);
}

/** With no node to ask, the key must be given or be in the policy. */
export function offlineTrust(trusted: string | TrustOptions): Trust {
  const options = typeof trusted === 'string' ? { verifierKey: trusted } : trusted;
  const policy = readPolicy(options?.policy);
  const key = chainKeyIn(policy, options?.verifierKey, options?.chain ?? DEFAULT_CHAIN);
  if (!key)
    throw new PawlError('invalid', "give the chain's verifier key, or a policy with a log line for it");
  return { key, policy };
}

/** Throws unless the checkpoint in this tlog-proof meets the policy, if there is one. */
export function mustMeetPolicy(tlogProof: string, policy: Policy | undefined): void {
  if (policy) verifyQuorum(parseTlogProof(tlogProof).checkpoint, policy);
}
