import { hash, randomBytes } from 'node:crypto';
import { FORMAT_VERSION } from '@pawl/journal';
import { TransientError } from '../errors';
import type { Announcement, SharedState } from '../log/shared-state';
import { Lease } from './lease';
import type { MemberParts } from './ports';
import { sleep } from './sleep';
import { isShort } from './tail';

/** How often a node looks at the others. */
export const HEARTBEAT_MS = 250;
/** How often it tells how far it is, while the tail is short. That is a write, which each member of etcd syncs. */
const REPORT_MS = 1000;
/** How often a node with nothing to report asks whether etcd would still take a write. */
const PROBE_MS = 2000;

const hashOf = (token: string): string => hash('sha256', token, 'hex');

/** This node's lease and its key among the members, and what it knows of theirs. */
export class Registration {
  /** Shown to peers. etcd gets only its hash, so whoever may write there is a peer, and a reader is not. */
  readonly token = randomBytes(32).toString('base64url');
  /** As last read from etcd. */
  members: readonly Announcement[] = [];
  private lease: Lease | null = null;
  private announcedOffset: number | null = null;
  private announcedAt = 0;
  private reportedAt = -Infinity;
  private probedAt = -Infinity;
  /** The lease under which this process last announced itself, or tried to. */
  private previousLease: string | null = null;
  private hasAnnounced = false;

  constructor(
    private readonly parts: Pick<MemberParts, 'config' | 'clock' | 'shared'>,
    readonly node: string,
    private readonly settledOutside: () => readonly string[],
  ) {}

  get holdsLease(): boolean {
    return this.lease?.ended.aborted === false;
  }

  get isLive(): boolean {
    return this.holdsLease && this.announcedOffset !== null;
  }

  /** Those that can be asked for history. */
  get peers(): (Announcement & { readonly url: string })[] {
    return this.members.flatMap(({ url, ...member }) =>
      url === null || url === this.parts.config.advertise ? [] : [{ ...member, url }],
    );
  }

  /** Peers learn of this node's token at their next heartbeat. */
  untilKnown(signal: AbortSignal): Promise<void> {
    return sleep(
      this.parts.clock,
      Math.max(0, this.announcedAt + 2 * HEARTBEAT_MS - this.parts.clock.monotonic()),
      signal,
    );
  }

  knows(token: string): boolean {
    const tokenHash = hashOf(token);
    return this.members.some((member) => member.tokenHash === tokenHash);
  }

  /** Makes sure of a lease and a key. If a report is due, the key gets `offset`. */
  async heartbeat(
    offset: number,
    tail: Pick<SharedState, 'floor' | 'head'>,
    signal: AbortSignal,
  ): Promise<Lease> {
    const { config, clock, shared } = this.parts;
    if (shared.noSpace) await shared.probe({ signal });
    if (!this.lease || this.lease.ended.aborted) {
      this.previousLease = this.lease?.id ?? this.previousLease;
      [this.lease, this.announcedOffset] = [null, null];
      // The old one may still hold our keys, the leader's among them.
      if (this.previousLease !== null) await shared.store.revoke(this.previousLease, { signal });
      this.lease = await Lease.take(shared.store, clock, config.leaseSeconds, signal);
    }
    const { lease } = this;
    const everyMs = isShort(tail, config.tailBytes) ? REPORT_MS : HEARTBEAT_MS;
    if (this.announcedOffset !== null && clock.monotonic() - this.reportedAt < everyMs) return lease;
    // An older announcement may have landed late.
    const listed = this.members.find((member) => member.tokenHash === hashOf(this.token))?.offset;
    if (offset !== this.announcedOffset || offset !== listed) await this.announce(lease, offset, signal);
    else await this.probeIfDue(signal);
    return lease;
  }

  /** Gives up the lease, so that another node can lead at once. If etcd is away, the lease runs out by itself. */
  async leave(reason: string): Promise<void> {
    this.lease?.end(reason);
    if (this.lease) await this.parts.shared.store.revoke(this.lease.id).catch(() => undefined);
  }

  /** An idle node writes nothing, so it would not learn that etcd is full until a client did. */
  private async probeIfDue(signal: AbortSignal): Promise<void> {
    const { clock, shared } = this.parts;
    if (clock.monotonic() - this.probedAt < PROBE_MS) return;
    await shared.probe({ signal });
    this.probedAt = clock.monotonic();
  }

  private async announce(lease: Lease, offset: number, signal: AbortSignal): Promise<void> {
    const [node, settledOutside] = [this.node, this.settledOutside()];
    const { shared } = this.parts;
    const { advertise: url, readOnly } = this.parts.config;
    const tokenHash = hashOf(this.token);
    const abilities = { format: FORMAT_VERSION, answersOffers: true };
    const member = { node, url, readOnly, offset, tokenHash, settledOutside, ...abilities };
    let holder = await shared.announce(member, lease.id, { signal });
    // We hold the lock of that directory, so its last process is dead. Only at the start, or two copies would fight.
    if (holder?.node === node && !this.hasAnnounced) {
      await shared.store.revoke(holder.lease, { signal });
      holder = await shared.announce(member, lease.id, { signal });
    }
    if (holder)
      throw new TransientError(`another node advertises ${url}; if it has stopped, its lease will run out`);
    this.reportedAt = this.parts.clock.monotonic();
    if (this.announcedOffset === null) this.announcedAt = this.reportedAt;
    this.announcedOffset = offset;
    this.hasAnnounced = true;
  }
}
