import type { Restraint, SettlementGuard } from '@pawl/actors';
import type { Node } from '@pawl/node';
import { PawlError, targetOf } from '@pawl/protocol';
import { TransientError } from '../errors';
import type { SharedLog } from '../log/shared-log';
import type { Announcement, Leader, SettlementRule, SettlementRules, SharedState } from '../log/shared-state';
import { kindOf, restraintOf, ruleInJournal, ruleOf } from './settlement-rules';

type Holder = Pick<Node, 'config' | 'log'>;

/** Compares a member's config with the rules in etcd, as they were at one read. A leader keeps one for its whole term. */
export class SettlementAgreement implements SettlementGuard {
  /** What etcd is to hold if this member leads: its own rules, but the cluster's for a chain with a restraint. */
  readonly rules: SettlementRules;
  private own: SettlementRules;
  private restraints = new Map<string, Restraint>();
  private readonly log: Holder['log'];

  constructor(
    private readonly shared: SharedLog,
    { config, log }: Holder,
    private readonly state: SharedState,
  ) {
    const recorded = new Map(Object.entries(state.settlement.rules));
    this.log = log;
    this.own = rulesOf(config);
    for (const [chain, own] of Object.entries(this.own)) {
      const agreed = recorded.get(chain) ?? ruleInJournal(log.durable, chain) ?? own;
      const restraint = restraintOf(chain, own, agreed, log.durable);
      if (restraint) this.restraints.set(chain, restraint);
      recorded.set(chain, restraint ? agreed : own);
    }
    this.rules = Object.fromEntries(recorded);
  }

  /** For the status of a standby. */
  get warning(): string | null {
    const [restraint] = this.restraints.values();
    return restraint
      ? `${restraint.reason}. If this node leads, finality is ${effectOf(restraint)} until an operator confirms the change`
      : null;
  }

  /** For the status of a leader. It names one chain, and each settler's status names its own. */
  get trouble(): string | null {
    const [chain] = this.restraints.keys();
    return chain === undefined ? null : (this.restraintOn(chain)?.reason ?? null);
  }

  restraintOn(chain: string): Restraint | null {
    const restraint = this.restraints.get(chain);
    if (!restraint) return null;
    const body = JSON.stringify({ confirm: kindOf(this.own[chain] as SettlementRule) });
    const reason =
      `finality is ${effectOf(restraint)}: ${restraint.reason}. Correct this node's config, ` +
      `or confirm the change: POST ${body} to ${targetOf('settle', {}, chain).path}`;
    return { ...restraint, reason };
  }

  async confirm(chain: string): Promise<void> {
    const rule = this.own[chain] as SettlementRule;
    await this.store('the confirmation', ({ settlement }) => ({ ...settlement.rules, [chain]: rule }));
    this.restraints.delete(chain);
  }

  /** As `record`, but a reload that changes no rule does not need etcd. */
  async prepareFor(config: Holder['config']): Promise<(() => void) | undefined> {
    return JSON.stringify(rulesOf(config)) === JSON.stringify(this.own) ? undefined : this.record(config);
  }

  /** Stores the rules of a reloaded config, as a campaign would. Gives the function that puts its restraints in force. */
  async record(config: Holder['config']): Promise<() => void> {
    let next: SettlementAgreement | undefined;
    await this.store("the config's settlement", (state) => {
      next = new SettlementAgreement(this.shared, { config, log: this.log }, state);
      return next.rules;
    });
    return () => void ({ own: this.own, restraints: this.restraints } = next as SettlementAgreement);
  }

  private async store(what: string, rulesAt: (state: SharedState) => SettlementRules): Promise<void> {
    const { shared } = this;
    try {
      const state = (await shared.state()) ?? this.state;
      if (!(await shared.agree(this.state.leader as Leader, state.settlement, rulesAt(state), {})))
        throw new TransientError('etcd has changed meanwhile');
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      throw new PawlError('unavailable', `${what} may not be stored; send it again: ${error.message}`);
    }
  }
}

/** A followed chain has a rule too, since too few `confirmations` would finalize its blocks early. */
export function rulesOf({ chains, follow }: Holder['config']): SettlementRules {
  return Object.fromEntries<SettlementRule>([
    ...Object.entries(chains).map(([chain, settings]) => [chain, ruleOf(settings)] as const),
    ...Object.entries(follow).map(
      ([chain, { chainId, confirmations }]) => [chain, { kind: 'evm', chainId, confirmations }] as const,
    ),
  ]);
}

/**
 * A leader of an older version records no rules, and what it announces goes with its lease. These are the rules with
 * its announcement added, for a follower to record. Null if that adds nothing.
 */
export function rulesAnnounced(
  { settlement: { rules } }: SharedState,
  leader: Announcement | undefined,
  { config, log }: Holder,
): SettlementRules | null {
  const outside = leader?.settledOutside;
  if (!outside) return null;
  const recorded = new Map(Object.entries(rules));
  const news = new Map<string, SettlementRule>();
  for (const chain of Object.keys(config.chains))
    if (!recorded.has(chain) && log.journal.streams.has(chain))
      news.set(chain, { kind: 'local', finalizeAfterMs: 0 });
  for (const chain of outside)
    if ((recorded.get(chain)?.kind ?? 'local') === 'local') news.set(chain, { kind: 'outside' });
  return news.size === 0 ? null : Object.fromEntries([...recorded, ...news]);
}

function effectOf({ finalizeAfterMs }: Restraint): string {
  return finalizeAfterMs === null ? 'held' : 'delayed';
}
