import { randomUUID } from 'node:crypto';
import { checkVariables, type Config, type Node } from '@pawl/node';
import { ConfigError, PawlError, type Signer } from '@pawl/protocol';
import { DeniedError, DeposedError, PrunedError, TransientError } from '../errors';
import {
  isOfferedTo,
  type Announcement,
  type Leader,
  type SettlementRules,
  type SharedState,
} from '../log/shared-state';
import { WHOLE_LEASE } from '../log/store';
import type { Admission } from './admission';
import type { DiskWatch } from './disk-watch';
import { configFault, settledOutside, unlistedChain } from './eligibility';
import type { Lease } from './lease';
import type { MemberMessage, MemberPorts, Standing } from './machine';
import { OlderMembers } from './older-members';
import { Pace } from './pace';
import type { MemberParts, Peer } from './ports';
import { HEARTBEAT_MS, Registration } from './registration';
import { Replicator } from './replicator';
import { rulesAnnounced, rulesOf, SettlementAgreement } from './settlement-agreement';
import { sleep } from './sleep';
import { Term } from './term';
import { TransferSteps } from './transfer-steps';
import { Trouble } from './trouble';

const TAIL_IS_FULL = "etcd's tail is full: a second node must take it before more is added";

/** What a member's steps need of the process that runs them. */
export interface MemberHost {
  /** The node in use. */
  readonly node: Node;
  readonly disk: DiskWatch;
  /** Whether the node serves requests yet. */
  readonly hasStarted: boolean;
  /** Aborts when the member stops. */
  readonly stopping: AbortSignal;
  /** Closes the node in use, and opens another. */
  reopen(): Promise<void>;
  send(message: MemberMessage): void;
  /** The node leads, or has caught up, or can do no more towards either. */
  onSettled(): void;
  fail(error: Error): void;
}

/** The I/O of each state of the member's machine. */
export class Steps implements MemberPorts {
  readonly registration: Registration;
  readonly trouble: Trouble;
  readonly transfer: TransferSteps;
  /** As last read, even if the step then failed. */
  state: SharedState | null = null;
  /** Why a leader's last heartbeat failed. Its lease may outlast that, and its commits would fail too. */
  storeFault: string | null = null;
  /** Settles when no step is at work on the node or its directory. */
  idle: Promise<unknown> = Promise.resolve();
  /** Of this node's latest term. */
  agreement: SettlementAgreement | undefined;
  private readonly olderMembers: OlderMembers;
  private readonly pace: Pace;
  private replicator: Replicator | null = null;
  /** How much of the cluster's history is known to be durable here. */
  private held = 0;
  private readonly evmSettings = new WeakMap<Config, Promise<unknown>>();
  /** The config whose rules of settlement it last offered, in a campaign or a claim. */
  private campaignedWith: Config | undefined;

  constructor(
    private readonly parts: MemberParts,
    private readonly host: MemberHost,
    readonly admission: Admission,
  ) {
    const id = admission.credentials.file?.node ?? randomUUID();
    this.registration = new Registration(parts, id, () => settledOutside(host.node.config));
    this.trouble = new Trouble(parts);
    this.transfer = new TransferSteps(parts, this.trouble, (state) => this.rulesToLeadBy(state));
    this.olderMembers = new OlderMembers(parts.clock);
    this.pace = new Pace(parts.clock);
  }

  join(careful: boolean, signal: AbortSignal): Promise<boolean> {
    return this.withReplicator(async (replicator) => {
      const state = await this.parts.shared.state({ signal, patience: careful ? WHOLE_LEASE : 1 });
      if (!state) return false;
      this.admission.check(state.identity);
      // At once, or an empty node that waits for a backup would found a second history if etcd lost its data.
      if (replicator.offset === 0 && !this.admission.credentials.file) await this.enrol();
      return true;
    });
  }

  found(signal: AbortSignal): Promise<void> {
    return this.withReplicator(async ({ offset, fingerprint, digest }) => {
      const { shared, config, logger } = this.parts;
      const identity = this.admission.identityToFound();
      if (!identity) {
        this.host.onSettled();
        throw new TransientError(
          `there is no cluster "${config.name}" yet, and a read-only node cannot found it`,
        );
      }
      const { acceptFork, signer } = this.admission.credentials;
      if (acceptFork && signer) await this.parts.directory.checkFork?.(this.host.node, signer);
      logger.info('Founding the cluster', { cluster: config.name, offset });
      // A node that was never a member settles as its config says. A former member's config may have a slip in it.
      const rules = this.admission.credentials.file ? {} : rulesOf(this.host.node.config);
      await shared.found(
        { identity, head: { offset, mark: fingerprint, bytes: 0 }, digest, rules },
        { signal },
      );
    });
  }

  replicate(careful: boolean, signal: AbortSignal): Promise<Standing | null> {
    return this.withReplicator(async (replicator) => {
      const options = { signal, patience: careful ? WHOLE_LEASE : 1 };
      const { state, members, commits } = await this.parts.shared.readTail(replicator.offset, options);
      if (!state) return null;
      this.admission.check(state.identity);
      this.pace.see(state.head);
      this.see(state);
      this.seeMembers(members);
      await replicator.compare(state);
      await replicator.apply(commits);
      const { offset, agrees } = replicator;
      if (agrees) this.held = offset;
      const isLeftBehind = offset < state.head.offset && commits.length === 0;
      return {
        state,
        offset,
        restMs: this.pace.restMs,
        isLeftBehind,
        isOffered: isOfferedTo(this.parts.config.advertise, state),
      };
    });
  }

  heartbeat(state: SharedState, signal: AbortSignal): Promise<Lease> {
    return this.inTurn(() => {
      // What hangs may be no step of ours, but a read for a client.
      const { trouble } = this.host.disk;
      if (trouble !== null) throw new TransientError(trouble);
      return this.registration.heartbeat(this.held, state, signal);
    });
  }

  fetchEvents(state: SharedState, signal: AbortSignal): Promise<boolean> {
    return this.withReplicator(async (replicator) => {
      const peers = this.peersAhead(replicator, state, signal);
      await this.registration.untilKnown(signal);
      if (replicator.offset === 0) return false;
      const commit = await firstOf(peers, (peer) =>
        peer.commitAfter(replicator.offset, !replicator.agrees),
      ).catch((error: unknown) => {
        if (!(error instanceof PrunedError)) throw error;
      });
      if (!commit) return false;
      this.trouble.set('this node is behind the tail in etcd, and is catching up from a peer');
      await replicator.apply([commit]);
      return true;
    });
  }

  loadBackup(state: SharedState, signal: AbortSignal): Promise<void> {
    return this.withReplicator(async (replicator) => {
      const { directory, logger } = this.parts;
      const { disk } = this.host;
      await firstOf(this.peersAhead(replicator, state, signal), async (peer) => {
        this.trouble.text = `this node is loading the backup of ${peer.url}`;
        // The disk is not blamed for this wait, which is also one for the peer and for a replay.
        const { offset, absent } = await directory.loadBackup(peer, replicator.offset, signal);
        logger.info("Loaded a peer's backup", { peer: peer.url, offset });
        if (absent.length > 0) logger.warn('The peer lacks archive files, so this node does too', { absent });
      });
      await this.enrol();
      await disk.during(() => directory.commitBackup(replicator.offset));
      this.replicator = null;
      await this.host.reopen();
    });
  }

  async mayLead(state: SharedState, signal: AbortSignal): Promise<boolean> {
    const { node, hasStarted } = this.host;
    // A node that is starting, with no leader to follow, had better try to lead and fail its start with the cause.
    const mayWait = state.leader !== null || hasStarted;
    const checkEvmSettings = (): Promise<unknown> => {
      const checked = this.evmSettings.get(node.config) ?? checkVariables(node.config);
      this.evmSettings.set(node.config, checked);
      return checked;
    };
    const obstacle = unlistedChain(node) ?? (mayWait ? await configFault(node, checkEvmSettings) : null);
    const hasKey = this.admission.credentials.signer !== null;
    await this.recordAnnouncedRules(state, signal);
    this.trouble.set(obstacle ?? (hasKey ? this.agreementAt(state).warning : null));
    return obstacle === null && hasKey;
  }

  campaign(lease: Lease, state: SharedState, signal: AbortSignal): Promise<void> {
    const { shared, config } = this.parts;
    const leader = { lease: lease.id, url: config.advertise as string };
    return shared.campaign(leader, state, this.rulesToLeadBy(state), { signal });
  }

  follow({ leader }: SharedState, watch: boolean): void {
    const { host, parts } = this;
    if (!host.hasStarted && (!leader || hasGenesis(host.node))) host.onSettled();
    host.node.follow();
    if (watch) parts.shared.watch(() => host.send({ type: 'changed' }));
    else parts.shared.store.unwatch();
  }

  beginTerm(lease: Lease, state: SharedState): Term {
    const { node } = this.host;
    const term = new Term(this.parts, lease, state.leader as Leader, state);
    this.agreement = this.agreementAt(state);
    this.storeFault = null;
    this.parts.shared.store.unwatch();
    node.readOnlyDetail = 'this node is taking over as the leader';
    lease.ended.addEventListener('abort', () => {
      // As in a crash, all that is not durable is dropped: the actors stop, and their requests get 503.
      node.log.journal.fail(term.deposed);
      this.host.send({ type: 'leaseEnded' });
    });
    return term;
  }

  startActors({ tail, lease }: Term): Promise<void> {
    const { directory, config, logger } = this.parts;
    const { offset } = tail.head;
    return this.inTurn(async () => {
      const signer = this.admission.credentials.signer as Signer;
      const { node } = this.host;
      if (node.config !== (this.campaignedWith ?? node.config))
        await this.agreement?.record(node.config).then(
          (takeRules) => takeRules(),
          () => lease.end('it could not record the settlement of its reloaded config'),
        );
      const guards = { settlementGuard: this.agreement, formatGuard: this.olderMembers };
      await directory.startActors(this.host.node, { signer, ...guards });
      logger.info('Leading the cluster', { cluster: config.name, offset });
      this.host.onSettled();
    });
  }

  async maintain(term: Term, signal: AbortSignal): Promise<void> {
    const { registration, trouble } = this;
    const { clock } = this.parts;
    const { journal } = this.host.node.log;
    while (!signal.aborted) {
      try {
        await this.leaderHeartbeat(term, signal);
        await term.trim([journal.low, ...registration.peers.map(({ offset }) => offset)], signal);
        trouble.set(term.tail.isFull ? TAIL_IS_FULL : (this.agreement?.trouble ?? null));
      } catch (error) {
        if (!(error instanceof TransientError)) throw error;
        trouble.set(error.message);
      }
      await sleep(clock, HEARTBEAT_MS, signal);
    }
  }

  reopen(term: Term): Promise<void> {
    this.parts.logger.warn('No longer leading', { reason: term.deposed.reason });
    return this.inTurn(() => ((this.replicator = null), this.host.reopen()));
  }

  onTrouble(error: Error): void {
    if (!(error instanceof DeniedError) || this.host.hasStarted) return this.trouble.set(error.message);
    this.onFailure(new ConfigError(`${error.message}.`));
  }

  onFailure(error: Error): void {
    this.host.fail(error);
  }

  /** A machine that leaves a state does not wait for its step, so the next step that needs the node waits here. */
  inTurn<T>(step: () => Promise<T>): Promise<T> {
    const running = this.idle.then(step);
    this.idle = running.catch((error: Error) => {
      // A machine that has stopped no longer hears of its step's failure.
      const isExpected =
        [TransientError, DeposedError, PawlError].some((kind) => error instanceof kind) ||
        error.name === 'AbortError';
      if (this.host.stopping.aborted && !isExpected) this.host.fail(error);
    });
    return running;
  }

  private withReplicator<T>(step: (replicator: Replicator) => Promise<T>): Promise<T> {
    return this.inTurn(async () =>
      step((this.replicator ??= await Replicator.open(this.host.node, () => this.enrol()))),
    );
  }

  private async leaderHeartbeat(term: Term, signal: AbortSignal): Promise<void> {
    const { registration } = this;
    const { shared } = this.parts;
    try {
      const { state, members } = await shared.survey({ signal });
      this.seeMembers(members);
      term.see(state);
      signal.throwIfAborted();
      if (state?.offer) this.host.send({ type: 'offerSeen' });
      void shared.store.turnToLeader?.(signal);
      await registration.heartbeat((this.held = this.host.node.log.journal.low), term.tail, signal);
      this.storeFault = null;
    } catch (error) {
      if (error instanceof TransientError) this.storeFault = error.message;
      throw error;
    }
  }

  private rulesToLeadBy(state: SharedState): SettlementRules {
    this.campaignedWith = this.host.node.config;
    return this.agreementAt(state).rules;
  }

  private agreementAt(state: SharedState): SettlementAgreement {
    return new SettlementAgreement(this.parts.shared, this.host.node, state);
  }

  private async recordAnnouncedRules(state: SharedState, signal: AbortSignal): Promise<void> {
    const { leader, settlement } = state;
    const announcement = this.registration.members.find(({ url }) => url === leader?.url);
    const rules = rulesAnnounced(state, announcement, this.host.node);
    if (leader && rules) await this.parts.shared.agree(leader, settlement, rules, { signal });
  }

  private enrol(): Promise<void> {
    return this.host.disk.during(() => this.admission.enrol(this.registration.node));
  }

  private seeMembers(members: readonly Announcement[]): void {
    this.registration.members = members;
    this.olderMembers.see(members);
  }

  private see(state: SharedState): void {
    const { config, logger } = this.parts;
    const url = state.leader?.url;
    const isElsewhere = url !== undefined && url !== config.advertise;
    if (isElsewhere && state.leader?.lease !== this.state?.leader?.lease)
      logger.info('Following a leader', { leader: url });
    this.state = state;
    this.host.node.readOnlyDetail = isElsewhere
      ? `this node does not lead; ${url} does`
      : 'the cluster has no leader yet';
  }

  /** The leader comes last, since it is the busiest. */
  private peersAhead(
    { offset: own }: Replicator,
    { floor, leader }: SharedState,
    signal: AbortSignal,
  ): Peer[] {
    const { peers, token } = this.registration;
    const ahead = peers
      .filter(({ offset }) => offset >= floor.offset || offset > own)
      .sort((a, b) => Number(a.url === leader?.url) - Number(b.url === leader?.url));
    if (ahead.length > 0) return ahead.map(({ url }) => this.parts.peerAt(url, token, signal));
    throw new TransientError(`no running node holds the events above offset ${own}, which etcd has trimmed`);
  }
}

/** Whether each chain that the cluster has begun has its first batch and block. */
function hasGenesis(node: Node): boolean {
  const chains = Object.keys(node.config.chains);
  const begun = chains.filter((chain) => node.log.journal.streams.has(chain));
  return (
    (begun.length > 0 || chains.length === 0) &&
    begun.every((chain) => node.chain(chain).headsNow().localSafe !== null)
  );
}

/** Asks one peer after another. It fails as `PrunedError` only if they all did. */
async function firstOf<T>(peers: readonly Peer[], ask: (peer: Peer) => Promise<T>): Promise<T> {
  const failures: TransientError[] = [];
  for (const peer of peers) {
    try {
      return await ask(peer);
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      failures.push(error);
    }
  }
  throw failures.find((each) => !(each instanceof PrunedError)) ?? (failures[0] as TransientError);
}
