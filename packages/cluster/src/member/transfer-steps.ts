import type { Offer, Offered, SettlementRules, SharedState } from '../log/shared-state';
import type { Lease } from './lease';
import type { TransferPorts } from './machine';
import type { MemberParts } from './ports';
import { sleep } from './sleep';
import type { Term } from './term';
import type { Trouble } from './trouble';

/** How often the shared log is read during a transfer. A watch would fire at each of the leader's own commits. */
export const TRANSFER_POLL_MS = 10;

/** The I/O of the states in which the lead moves from one running member to another. */
export class TransferSteps implements TransferPorts {
  /** This node's latest offer, as last read. */
  lastOffer: Offer | null = null;

  constructor(
    private readonly parts: Pick<MemberParts, 'clock' | 'logger' | 'shared'>,
    private readonly trouble: Pick<Trouble, 'text'>,
    private readonly rulesAt: (state: SharedState) => SettlementRules,
  ) {}

  async offer(term: Term, to: string, signal: AbortSignal): Promise<boolean> {
    this.lastOffer = null;
    term.offeredTo = to;
    this.parts.logger.info('Offering the lead', { to });
    await this.parts.shared.offer(term.leader, to, { signal });
    await this.whileAt('made', term, signal);
    return (this.lastOffer as Offer | null)?.stage === 'accepted';
  }

  awaitClaim(term: Term, signal: AbortSignal): Promise<void> {
    return this.whileAt('accepted', term, signal);
  }

  async closeOffer(term: Term, signal: AbortSignal): Promise<void> {
    await this.parts.shared.closeOffer(term.leader, { signal });
    term.offeredTo = null;
  }

  claim(lease: Lease, state: Offered, signal: AbortSignal): Promise<void> {
    const heir = { lease: lease.id, url: state.offer.to };
    return this.parts.shared.claim(heir, state, this.rulesAt(state), { signal });
  }

  decline(state: Offered, signal: AbortSignal): Promise<void> {
    return this.parts.shared.decline(state, this.trouble.text ?? 'it has no key', { signal });
  }

  /** Waits until the offer has left this stage. It ends the term if it finds another leader. */
  private async whileAt(stage: Offer['stage'], term: Term, signal: AbortSignal): Promise<void> {
    const { clock, shared } = this.parts;
    do {
      await sleep(clock, TRANSFER_POLL_MS, signal);
      const state = await shared.state({ signal });
      this.lastOffer = state?.offer ?? null;
      term.see(state);
    } while (this.lastOffer?.stage === stage);
  }
}
