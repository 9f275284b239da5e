import type { Config, Lifecycle, Node, ReloadOptions, Replication } from '@pawl/node';
import { ConfigError, PawlError } from '@pawl/protocol';
import { createActor, type Actor } from 'xstate';
import { DeposedError } from '../errors';
import { digestWith } from '../log/digest';
import { Admission } from './admission';
import { DiskWatch } from './disk-watch';
import { LeadWatch } from './lead-watch';
import { memberMachine, type MemberContext, type MemberMessage } from './machine';
import type { MemberParts } from './ports';
import { sleep } from './sleep';
import { Steps, type MemberHost } from './steps';
import { viewOf } from './view';
import { watchedStorage } from './watched-storage';

/** After this many leases' time a start stops waiting for the cluster. */
const LEASES_TO_START = 2;
/** A leader whose disk hangs makes way after this many leases' time. Any other member gives up its lease after one. */
const LEASES_TO_MAKE_WAY = 4;

/** Runs a member's machine, and stops it. It outlasts the nodes that the member opens, one after each term. */
export class Member implements Lifecycle, MemberHost {
  readonly closed: Promise<void>;
  readonly disk: DiskWatch;
  readonly lead = new LeadWatch(this);
  node!: Node;
  steps!: Steps;
  hasStarted = false;
  private actor: Actor<typeof memberMachine> | undefined;
  private readonly stop = new AbortController();
  private readonly settled = new AbortController();
  private readonly ended = new AbortController();
  private readonly replication: Replication;
  private failure: Error | null = null;
  private draining: Promise<void> | null = null;
  private closing: Promise<void> | null = null;
  private onClosed = (): void => undefined;

  private constructor(readonly parts: MemberParts) {
    this.closed = new Promise(
      (resolve, reject) => (this.onClosed = () => (this.failure ? reject(this.failure) : resolve())),
    );
    this.closed.catch(() => undefined); // `fail` logs it, for a host that does not listen.
    this.disk = new DiskWatch(parts.clock, parts.config.leaseSeconds);
    // A follower's records are in the shared log already, and a commit without any is the node's own.
    this.replication = {
      cluster: viewOf(this),
      watch: (storage) => watchedStorage(storage, this.disk),
      beforeCommit: async (records) => {
        if (records.length > 0) await this.context?.term?.commit(records, digestWith(this.node.log, records));
      },
    };
  }

  /** Resolves once the node leads or has caught up, if that comes soon. Otherwise the member goes on trying. */
  static async start(parts: MemberParts): Promise<Member> {
    const { config, clock, directory } = parts;
    const member = new Member(parts);
    try {
      const node = await member.open();
      const admission = new Admission(await directory.credentials(node), node.config.origin, parts);
      const steps = (member.steps = new Steps(parts, member, admission));
      member.actor = createActor(memberMachine, { input: steps, clock });
      member.actor.subscribe({
        next: () => member.lead.check(),
        error: (error) => member.fail(error as Error),
      });
      member.actor.start();
      void member.disk.run(() => member.leaveIfHung(), member.ended.signal);
      await sleep(clock, LEASES_TO_START * config.leaseSeconds * 1000, member.settled.signal);
      if (member.failure) throw member.failure;
      // A member has reads to serve while etcd is away. For a new one, the address is more likely wrong.
      if (!member.settled.signal.aborted && !steps.state && !admission.credentials.file)
        throw new ConfigError(`Cannot reach ${steps.trouble.text ?? 'etcd'}`);
      member.hasStarted = true;
      return member;
    } catch (error) {
      await member.close();
      throw error;
    }
  }

  get context(): MemberContext | undefined {
    return this.actor?.getSnapshot().context;
  }

  /** Whether it has been elected, and its actors have started. */
  get isServing(): boolean {
    return this.actor?.getSnapshot().matches({ leading: 'serving' }) === true;
  }

  get stopping(): AbortSignal {
    return this.stop.signal;
  }

  send(message: MemberMessage): void {
    this.actor?.send(message);
  }

  onSettled(): void {
    this.settled.abort();
  }

  async reopen(): Promise<void> {
    await this.disk.during(() => this.node.close());
    await this.disk.during(() => this.open());
  }

  /** Loading apps takes too long for one of the member's steps, so only the switch is one. */
  async reload(config: Config, { source, alongside }: ReloadOptions = {}): Promise<string[]> {
    const prepared = await this.node.prepareReload(config, source);
    const { applying } = await this.steps.inTurn(async () => {
      const takeRules = await this.agreeTo(config, prepared.isStale).catch((error: unknown) => {
        prepared.discard();
        throw error;
      });
      let onSwitch = (): void => undefined;
      const switched = new Promise<void>((resolve) => (onSwitch = resolve));
      const applying = prepared.apply(() => (takeRules?.(), alongside?.(), onSwitch()));
      await Promise.race([switched, applying]);
      return { applying };
    });
    return applying;
  }

  fail(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    if (this.hasStarted) this.parts.logger.error('The node is stopping', { error: error.message });
    this.node.log.journal.fail(error);
    this.onSettled();
    this.close().catch(() => undefined); // `closed` has the first cause.
  }

  drain(): Promise<void> {
    return (this.draining ??= (async () => {
      this.stop.abort();
      this.send({ type: 'stop' });
      if (this.context?.term) this.context.term.isEnding = true;
      await this.steps?.idle;
      await this.node?.drain();
    })());
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      try {
        await this.drain();
        await this.disk.during(async () => this.node?.close());
      } finally {
        this.ended.abort();
        await this.steps?.registration.leave('it is stopping');
        this.parts.shared.store.close();
        this.onClosed();
      }
    })());
  }

  /** A leader records the settlement of a reloaded config in etcd. Throws if the reload can no longer be applied. */
  private async agreeTo(config: Config, isStale: () => boolean): Promise<(() => void) | undefined> {
    const takeRules =
      this.context?.term && !isStale() ? await this.steps.agreement?.prepareFor(config) : undefined;
    if (!isStale()) return takeRules;
    throw new PawlError(
      'unavailable',
      "this member's role changed during the reload; reload every member again",
    );
  }

  /** It runs beside the machine, whose step may be what hangs, and goes on while the member closes. */
  private leaveIfHung(): void {
    const { registration, trouble } = this.steps;
    const patience = this.context?.term && !this.stopping.aborted ? LEASES_TO_MAKE_WAY : 1;
    if (this.disk.leasesWaited < patience) return;
    trouble.set(this.disk.trouble);
    if (registration.holdsLease) void registration.leave('its disk does not answer');
  }

  private async open(): Promise<Node> {
    this.node = await this.parts.directory.open(this.replication);
    this.node.log.journal.onFailure((error) => error instanceof DeposedError || this.fail(error));
    return this.node;
  }
}
