import { cosigners, meetsQuorum, PawlError, type Policy } from '@pawl/protocol';
import type { Core } from '../core';
import type { SignedHead } from '../merkle-log/queries';
import type { LogName } from './events';
import { gatherer } from './model';

type Source = Pick<Core, 'log' | 'config'>;

/** Each stored checkpoint's cosignatures are verified once, and not at every read. */
const verdicts = new WeakMap<SignedHead, { readonly policy: Policy; readonly isMet: boolean }>();

/**
 * The newest durable checkpoint that has its quorum. The policy may have changed since it was stored, so it is held
 * against today's. A chain without a policy gives what it has stored, for the caller to judge.
 */
export function witnessedHead({ log, config }: Source, chain: string, name: LogName): SignedHead | null {
  const head = log.durable.of(gatherer, chain)[name];
  const policy = config.chains[chain]?.witnesses?.policy;
  if (!head || !policy) return head;
  if (verdicts.get(head)?.policy !== policy)
    verdicts.set(head, { policy, isMet: meetsQuorum(policy, new Set(cosigners(head.checkpoint, policy))) });
  return verdicts.get(head)?.isMet ? head : null;
}

export function requireWitnessedHead(source: Source, chain: string, name: LogName): SignedHead {
  const head = witnessedHead(source, chain, name);
  if (head) return head;
  const cause = source.config.chains[chain]?.witnesses
    ? ''
    : ", and this node's config gives it no witnesses";
  throw new PawlError('not_yet', `"${chain}" has no checkpoint with a quorum of cosignatures yet${cause}`);
}
