import { randomUUID } from 'node:crypto';
import { headsOf } from '@pawl/actors';
import type { JournalRecord } from '@pawl/journal';
import type { ClusterConfig, Node } from '@pawl/node';
import type { Signer } from '@pawl/protocol';
import type { Logger } from '@pawl/runtime';
import type { NodeOnDisk } from '../adapters/join';
import { commitBackup, loadBackup } from '../adapters/loaded-backup';
import { Peer, PrunedError } from '../adapters/peer';
import { DeposedError, TransientError } from '../errors';
import type { SharedLog } from '../shared-log/shared-log';
import type { SharedState } from '../shared-log/shared-state';
import { WHOLE_LEASE } from '../shared-log/store';
import type { Admission } from './admission';
import { Fitness, settledOutside, settlementDrift, unlistedChain } from './eligibility';
import type { Lease } from './lease';
import { HEARTBEAT_MS, Registration } from './registration';
import { Replica } from './replica';
import { Bell, pause } from './sleep';
import { Term } from './term';
import { Trouble } from './trouble';

/** A call to etcd costs as much as applying a thousand transactions, so a heavy flow is read in larger steps. */
const HEAVY_FLOW = { bytes: 128 * 1024, restMs: 200 };

export interface MemberParts {
  readonly config: ClusterConfig;
  readonly logger: Logger;
  readonly store: SharedLog;
  readonly admission: Admission;
  /** Aborts when the node stops. */
  readonly stopping: AbortSignal;
  /** The node in use. */
  disk(): NodeOnDisk;
  /** Closes it and opens another on the directory, with nothing in memory but what is on disk. */
  reopen(): Promise<void>;
  /** The node leads, or has caught up, or can do no more towards either. */
  onSettled(): void;
  /** Whether the node serves requests yet. */
  hasStarted(): boolean;
}

/** The life of a node in a cluster: follow, lead when the place is free, and after that follow again. */
export class Member {
  readonly registration: Registration;
  readonly trouble: Trouble;
  /** As last read from etcd. */
  state: SharedState | null = null;
  /** Set from the election until the node that led is closed. */
  term: Term | null = null;
  /** etcd's tail no longer reaches back to this node. */
  isLeftBehind = false;
  private replica: Replica | null = null;
  /** How much of the cluster's history is known to be durable here. */
  private held = 0;
  private readonly fitness: Fitness;
  /** The last step went through, whatever `trouble` it found in the config. */
  private isSmooth = true;
  private readonly bell = new Bell();
  /** Cuts a rest short. */
  readonly hurry = new Bell();

  constructor(private readonly parts: MemberParts) {
    const id = parts.admission.mark?.node ?? randomUUID();
    this.registration = new Registration(parts.store, parts.config, id, settledOutside(this.node.config));
    this.fitness = new Fitness(parts.stopping);
    this.trouble = new Trouble(parts.logger);
    parts.stopping.addEventListener('abort', this.bell.ring);
    parts.stopping.addEventListener('abort', this.hurry.ring);
  }

  /** Comes before each local commit. A replica's records are in etcd already, and a commit without any is its own. */
  async beforeCommit(records: readonly JournalRecord[]): Promise<void> {
    await this.term?.commit(records);
  }

  /** One turn of the loop. A `TransientError` means that the next one may do better. */
  async step(): Promise<void> {
    const { store, admission, config, stopping: signal } = this.parts;
    const enrol = (): Promise<void> => admission.enrol(this.registration.node);
    const replica = (this.replica ??= await Replica.open(this.node, enrol));
    const patience = this.isSmooth ? 1 : WHOLE_LEASE;
    this.isSmooth = false;
    const { state, members, commits } = await store.readTail(replica.offset, { signal, patience });
    if (!state) return this.found(replica);
    admission.check(state.identity);
    // At once, or an empty node that waits for a backup would found a second history if etcd lost its data.
    if (replica.offset === 0 && !admission.mark) await enrol();
    const grownBytes = state.head.bytes - (this.state ?? state).head.bytes;
    this.see(state);
    this.registration.members = members;

    await replica.compare(state.head);
    await replica.apply(commits);
    if (replica.agrees) this.held = replica.offset;
    const lease = await this.registration.beat(this.held, state, signal);
    this.isLeftBehind = replica.offset < state.head.offset && commits.length === 0;
    if (this.isLeftBehind) return this.askPeers(replica, state);

    this.isSmooth = true;
    const { node } = this;
    // A node that is starting, with no leader to follow, had better try to lead and fail its start with the cause.
    const mayWait = state.leader !== null || this.parts.hasStarted();
    const obstacle = unlistedChain(node) ?? (mayWait ? await this.fitness.fault(node) : null);
    const leader = members.find(({ url }) => url === state.leader?.url);
    this.trouble.set(obstacle ?? settlementDrift(node.config, leader));
    if (replica.offset < state.head.offset) return;
    if (admission.signer && config.advertise !== null) {
      if (state.leader?.lease === lease.id) return this.lead(lease, state, admission.signer);
      if (!state.leader && obstacle === null)
        return store.campaign({ lease: lease.id, url: config.advertise }, state.head, { signal });
    }
    if (!state.leader || this.hasGenesis()) this.parts.onSettled();
    await this.rest(grownBytes);
  }

  /** Until the tail is worth reading again. */
  private rest(grownBytes: number): Promise<void> {
    const { store } = this.parts;
    if (grownBytes >= HEAVY_FLOW.bytes) {
      store.etcd.unwatch();
      return this.hurry.wait(HEAVY_FLOW.restMs);
    }
    store.watch(this.bell.ring);
    return this.bell.wait(HEARTBEAT_MS);
  }

  /** Whether each chain that the cluster has begun has its first batch and block. */
  private hasGenesis(): boolean {
    const { config, log } = this.node;
    const chains = Object.keys(config.chains);
    const begun = chains.filter((chain) => log.journal.streams.has(chain));
    return (
      (begun.length > 0 || chains.length === 0) &&
      begun.every((chain) => headsOf(log.durable, chain).localSafe !== null)
    );
  }

  private get node(): Node {
    return this.parts.disk().node;
  }

  private see(state: SharedState): void {
    const { config, logger } = this.parts;
    const url = state.leader?.url;
    if (url && url !== config.advertise && state.leader?.lease !== this.state?.leader?.lease)
      logger.info('Following a leader', { leader: url });
    this.state = state;
    this.node.readOnlyDetail =
      url && url !== config.advertise
        ? `this node does not lead; ${url} does`
        : 'the cluster has no leader yet';
  }

  private async found({ offset, fingerprint: mark }: Replica): Promise<void> {
    const { admission, store, config, logger, stopping: signal } = this.parts;
    const identity = admission.identityToFound();
    if (!identity) {
      this.parts.onSettled();
      throw new TransientError(
        `there is no cluster "${config.name}" yet, and a read-only node cannot found it`,
      );
    }
    logger.info('Founding the cluster', { cluster: config.name, offset });
    await store.found(identity, { offset, mark, bytes: 0 }, { signal });
  }

  /** Resolves when the term is over and the node follows again, or when the node stops. */
  private async lead(lease: Lease, state: SharedState, signer: Signer): Promise<void> {
    const { store, config, logger, stopping } = this.parts;
    const { node, observer } = this.parts.disk();
    if (lease.ended.aborted || !state.leader) return;
    store.etcd.unwatch();
    const term = (this.term = new Term(store, config, lease, state.leader, state));
    // As in a crash, all that is not durable is dropped: the actors stop, and their requests get 503.
    lease.ended.addEventListener('abort', () => node.log.journal.fail(term.deposed));

    node.readOnlyDetail = 'this node is taking over as the leader';
    const abandon = (): void => lease.end('it is stopping');
    stopping.addEventListener('abort', abandon);
    const tending = this.tend(term);
    try {
      await node.startActors({ signer, inspect: observer });
      logger.info('Leading the cluster', { cluster: config.name, offset: state.head.offset });
      this.parts.onSettled();
    } catch (error) {
      if (!(node.failure instanceof DeposedError)) throw error;
    } finally {
      stopping.removeEventListener('abort', abandon);
    }
    await tending;
    if (stopping.aborted) return;
    logger.warn('No longer leading', { reason: term.deposed.reason });
    await this.reopen();
  }

  private async tend(term: Term): Promise<void> {
    const signal = AbortSignal.any([term.lease.ended, this.parts.stopping]);
    const { registration } = this;
    const { journal } = this.node.log;
    while (!signal.aborted) {
      try {
        term.endIfStalled(journal);
        const { state, members } = await this.parts.store.survey({ signal });
        registration.members = members;
        term.see(state);
        signal.throwIfAborted();
        void this.parts.store.etcd.turnToLeader(signal);
        await registration.beat((this.held = journal.low), term.tail, signal);
        await term.trim([journal.low, ...registration.peers.map(({ offset }) => offset)], signal);
        this.trouble.set(term.tail.isFull ? "etcd's tail is full, and no second node has taken it" : null);
      } catch (error) {
        if (error instanceof TransientError) this.trouble.set(error.message);
        else if (!signal.aborted) return journal.fail(error as Error);
      }
      await pause(HEARTBEAT_MS, signal);
    }
  }

  /** Takes a page of events from a peer's journal. An empty node, or one that no peer has pages for, takes a backup. */
  private async askPeers(replica: Replica, { floor, leader }: SharedState): Promise<void> {
    const { registration } = this;
    const peers = registration.peers
      .filter(({ offset }) => offset >= floor.offset || offset > replica.offset)
      .sort((a, b) => Number(a.url === leader?.url) - Number(b.url === leader?.url)) // The leader is the busiest.
      .map(({ url }) => new Peer(url, registration.token, this.parts.stopping));
    if (peers.length === 0)
      throw new TransientError(
        `no running node holds the events above offset ${replica.offset}, which etcd has trimmed`,
      );

    await registration.untilKnown(this.parts.stopping);
    if (replica.offset > 0) {
      const commit = await firstOf(peers, (peer) => peer.commitAfter(replica.offset)).catch(
        (error: unknown) => {
          if (!(error instanceof PrunedError)) throw error;
        },
      );
      if (commit) {
        this.trouble.set('this node is behind the tail in etcd, and is catching up from a peer');
        return replica.apply([commit]);
      }
    }
    await firstOf(peers, (peer) => this.loadBackup(peer, replica.offset));
    await this.parts.admission.enrol(registration.node);
    await commitBackup(this.parts.disk().path, replica.offset);
    await this.reopen();
  }

  private async loadBackup(peer: Peer, ownOffset: number): Promise<void> {
    const { logger, stopping } = this.parts;
    this.trouble.text = `this node is loading the backup of ${peer.url}`;
    const { offset, absent } = await loadBackup(peer, this.parts.disk().path, ownOffset, stopping);
    logger.info("Loaded a peer's backup", { peer: peer.url, offset });
    if (absent.length > 0) logger.warn('The peer lacks archive files, so this node does too', { absent });
  }

  private async reopen(): Promise<void> {
    await this.node.close();
    this.term = this.replica = null;
    await this.parts.reopen();
  }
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
