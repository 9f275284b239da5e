import { isOfferedTo } from '../log/shared-state';
import type { Member } from './member';
import type { Term } from './term';

/** Where the lead is, as far as one member knows. It tells the requests that wait when that changes. */
export class LeadWatch {
  private readonly listeners = new Set<() => void>();
  private told = '';
  private handedOver: { readonly term: Term; readonly at: number } | null = null;

  constructor(private readonly member: Member) {}

  get isHere(): boolean {
    return this.member.context?.term?.lease.ended.aborted === false;
  }

  get elsewhere(): string | null {
    const { steps, parts, stopping } = this.member;
    if (stopping.aborted) return null;
    const url = steps.state?.leader?.url ?? null;
    // Our own URL may be there from a term that is over, and without a lease what we last read may be old.
    if (url === parts.config.advertise) return this.recentHeir;
    return steps.registration.isLive || url === this.recentHeir ? url : null;
  }

  /** True while a leader takes over or hands over. A member that forwards writes also waits for an election. */
  get isAwaited(): boolean {
    const { context, isServing, parts, steps, stopping } = this.member;
    if (stopping.aborted) return false;
    if (this.isHere) return !isServing || context?.term?.isYielding === true;
    if (!steps.state || this.elsewhere === null) return parts.config.forwardWrites;
    const hasCaughtUp = (context?.standing?.offset ?? 0) >= steps.state.head.offset;
    return (
      steps.state.offer?.stage === 'accepted' ||
      (hasCaughtUp && isOfferedTo(parts.config.advertise, steps.state))
    );
  }

  subscribe(listener: () => void): () => void {
    this.check(); // A lease may have run out since the machine's last step.
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Call after each step of the machine. */
  check(): void {
    const { context, parts } = this.member;
    const term = context?.term;
    if (term?.heir === null) this.handedOver = null;
    else if (term && term !== this.handedOver?.term) this.handedOver = { term, at: parts.clock.monotonic() };
    const now = `${this.elsewhere} ${this.isAwaited}`;
    if (now === this.told) return;
    this.told = now;
    for (const listener of [...this.listeners]) listener();
  }

  /** An old leader takes a while to reopen its journal and get a lease, and knows all along where its writes belong. */
  private get recentHeir(): string | null {
    const { clock, config } = this.member.parts;
    const { term, at = -Infinity } = this.handedOver ?? {};
    return clock.monotonic() - at < config.leaseSeconds * 1000 ? (term?.heir ?? null) : null;
  }
}
