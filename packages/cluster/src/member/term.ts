import type { JournalRecord } from '@pawl/journal';
import { DeposedError, StoreError } from '../errors';
import { encodeCommit, fingerprintOf } from '../log/commit';
import { type CommitPart } from '../log/shared-log';
import type { Leader, SharedState } from '../log/shared-state';
import { WHOLE_LEASE } from '../log/store';
import type { Lease } from './lease';
import type { MemberParts } from './ports';
import { sleep } from './sleep';
import { Tail } from './tail';

const RETRY_MS = 50;
/** A leader that has a lease and cannot commit makes way after this many leases' time. */
const LEASES_PER_PART = 2;

/** One stretch of leading, under one lease. Once it has ended, nothing more is stored in its name. */
export class Term {
  readonly tail: Tail;
  /** Set while the node stops, when what it has admitted must not wait for room. */
  isEnding = false;
  /** The member that it has offered the lead to, while that offer may stand. */
  offeredTo: string | null = null;
  /** The member that etcd has shown to lead in its place, after a transfer. */
  heir: string | null = null;
  /** Set while another member takes the lead over, for which the head must stand still. */
  isYielding = false;
  /** Of the history up to the head. */
  private digest: string | null;

  constructor(
    private readonly parts: Pick<MemberParts, 'config' | 'clock' | 'shared'>,
    readonly lease: Lease,
    readonly leader: Leader,
    { floor, head, digest }: SharedState,
  ) {
    this.digest = digest;
    this.tail = new Tail(floor, head, parts.config.tailBytes);
  }

  /**
   * Resolves once etcd holds the whole commit. Otherwise the term is over, and the commit may be there or not.
   * `digest` is that of the history with these records.
   */
  async commit(records: readonly JournalRecord[], digest: string): Promise<void> {
    const { tail, lease } = this;
    const { clock, shared } = this.parts;
    const { partBytes } = shared.sizes;
    const [from, last] = [tail.head, records.at(-1)];
    if (!last) return;
    if (last.offset !== from.offset + records.length)
      throw new Error(`A commit up to offset ${last.offset} cannot follow the cluster's ${from.offset}`);
    while ((tail.isOverfull || this.isYielding) && !this.isEnding && !lease.ended.aborted)
      await sleep(clock, RETRY_MS, lease.ended);

    const whole = encodeCommit({ previous: from.mark, records });
    const to = { offset: last.offset, mark: fingerprintOf(last), bytes: from.bytes + whole.length };
    const digests = { from: this.digest, to: digest };
    for (let at = 0; at < whole.length; at += partBytes)
      await this.append({ from, to, digests, at, bytes: whole.subarray(at, at + partBytes) });
    tail.grow(to);
    this.digest = digest;
  }

  /** Takes in what etcd shows now. It ends the term if that is another leader. */
  see(state: SharedState | null): void {
    if (state?.leader?.lease !== this.leader.lease) {
      const heir = state?.offer?.stage === 'taken' && state.offer.to;
      if (heir && heir === state.leader?.url) this.heir = heir;
      return this.lease.end(heir ? `it has handed the lead to ${heir}` : 'etcd no longer names it');
    }
    this.tail.shrink(state.floor); // A trim may have landed after its call timed out.
  }

  /** Takes the durable offset of each node that can serve history. */
  async trim(offsets: readonly number[], signal: AbortSignal): Promise<void> {
    const { parts, tail, leader } = this;
    const floor = tail.nextFloor(offsets);
    if (!floor) return;
    await parts.shared.trim(leader, tail.floor, floor, { signal });
    tail.shrink(floor);
  }

  /** Why the term ended. */
  get deposed(): DeposedError {
    return new DeposedError((this.lease.ended.reason as Error).message);
  }

  /**
   * After a timeout the same transaction is sent again. It holds only at the head that it follows, so of all the
   * copies, even one still on its way, exactly one counts, and the answer to any later one says so.
   */
  private async append(part: CommitPart): Promise<void> {
    const { lease } = this;
    const { config, clock, shared } = this.parts;
    const signal = lease.ended;
    const giveUpAt = clock.monotonic() + LEASES_PER_PART * config.leaseSeconds * 1000;
    for (let tries = 1; !signal.aborted; tries++) {
      try {
        const patience = Math.min(tries, WHOLE_LEASE);
        if (await shared.append(this.leader, part, { signal, patience })) return;
        lease.end(
          this.offeredTo ? `it has offered the lead to ${this.offeredTo}` : 'etcd refused its commit',
        );
      } catch (error) {
        if (!signal.aborted && !(error instanceof StoreError)) throw error;
        if (clock.monotonic() > giveUpAt) lease.end(`it cannot commit to ${(error as Error).message}`);
        await sleep(clock, RETRY_MS, signal);
      }
    }
    throw this.deposed;
  }
}
