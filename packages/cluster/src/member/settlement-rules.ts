// Compares the settlement in a member's config with the rule that its cluster has finalized by.
import { batchMaker, blockProducer, settler, type Restraint } from '@pawl/actors';
import type { ChainConfig } from '@pawl/node';
import { sha256Hex, toHex, toUtf8, type Quorum } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import type { SettlementRule } from '../log/shared-state';

const HOW: Readonly<Record<SettlementRule['kind'], string>> = {
  local: 'by the clock',
  manual: 'by hand',
  evm: 'on an EVM chain',
  outside: 'on an EVM chain or by hand',
};

const quorumIn = (rule: SettlementRule): string | undefined => ('quorum' in rule ? rule.quorum : undefined);

/** The kind as a config and a confirmation name it. */
export const kindOf = (rule: SettlementRule): string => (quorumIn(rule) === undefined ? rule.kind : 'quorum');

/** Only keys and thresholds count, so names, URLs and the order of lines may differ between members. */
function digestOf(quorum: Quorum | null): string {
  if (quorum === null) return '';
  if ('key' in quorum) return toHex(quorum.key.publicKey);
  return sha256Hex(toUtf8([quorum.threshold, ...quorum.members.map(digestOf).sort()].join(' ')));
}

export function ruleOf({
  settlement,
  witnesses,
}: Pick<ChainConfig, 'settlement' | 'witnesses'>): SettlementRule {
  if (settlement.kind === 'quorum')
    return { kind: 'outside', quorum: digestOf(witnesses?.policy.quorum ?? null) };
  if (settlement.kind === 'local') return { kind: 'local', finalizeAfterMs: settlement.finalizeAfterMs };
  if (settlement.kind === 'manual') return { kind: 'manual' };
  const { chainId, confirmations, contract } = settlement;
  return { kind: 'evm', chainId, confirmations, ...(contract === null ? {} : { contract }) };
}

/** For a chain with no rule in etcd. Null unless its journal shows that the clock did not settle it. */
export function ruleInJournal(states: States, chain: string): SettlementRule | null {
  const { account, safe, finalized, deadlines } = states.of(settler, chain);
  if (account) return { kind: 'outside' };
  if (!safe || !finalized || deadlines.length > 0) return null;
  // Local settlement makes a block safe as soon as it is sealed and batched, and gives it a deadline with that.
  const hasWork = (states.of(blockProducer, chain).latest?.number ?? 0) > 0;
  const wasPassedOver = safe.number === 0 && hasWork && states.of(batchMaker, chain).frontier.size > 0;
  return wasPassedOver || safe.number > finalized.number ? { kind: 'outside' } : null;
}

/** Null if `own` may take the place of `agreed` unconfirmed. A chain may always leave the clock for another kind. */
export function restraintOf(
  chain: string,
  own: SettlementRule,
  agreed: SettlementRule,
  states: States,
): Restraint | null {
  const differs = (here: string, there: string, finalizeAfterMs: number | null = null): Restraint => ({
    reason: `"${chain}" has ${here} here, and its cluster settles it ${there}`,
    finalizeAfterMs,
  });
  if (agreed.kind === 'local') {
    const { finalizeAfterMs } = agreed;
    return own.kind === 'local' && own.finalizeAfterMs < finalizeAfterMs
      ? differs(`finalizeAfterMs ${own.finalizeAfterMs}`, `after ${finalizeAfterMs} ms`, finalizeAfterMs)
      : null;
  }
  if (quorumIn(agreed) !== undefined) {
    if (quorumIn(own) === quorumIn(agreed)) return null;
    return quorumIn(own) === undefined
      ? differs(`${own.kind} settlement`, 'by a quorum of witnesses')
      : differs('one quorum of witnesses', 'by another');
  }
  if (own.kind === 'local' || (agreed.kind !== 'outside' && agreed.kind !== own.kind))
    return differs(`${kindOf(own)} settlement`, HOW[agreed.kind]);
  if (own.kind !== 'evm') return null;

  const { chainId: named, confirmations } =
    agreed.kind === 'evm' ? agreed : { chainId: null, confirmations: null };
  // With no chainId of its own, the settler accepts only the chain that it has posted to.
  const chainId = named ?? states.of(settler, chain).account?.chainId ?? own.chainId;
  if (own.chainId !== null && own.chainId !== chainId)
    return differs(`settlement.chainId ${own.chainId}`, `on chain ${chainId}`);
  // A bridge pays out only what its own contract holds, so a chain may take up a contract freely, and not leave it.
  const contract = agreed.kind === 'evm' ? agreed.contract : states.of(settler, chain).contract?.address;
  if (contract !== undefined && own.contract !== contract)
    return differs(
      own.contract === undefined ? 'no settlement.contract' : `settlement.contract ${own.contract}`,
      `in the contract ${contract}`,
    );
  // No depth is as sure as the chain's own word that a block is final.
  if (own.confirmations === null || own.confirmations >= (confirmations ?? Infinity)) return null;
  const there = confirmations === null ? "by the EVM chain's tags" : `after ${confirmations}`;
  return differs(`confirmations ${own.confirmations}`, there);
}
