import type { Lifecycle, Node } from '@pawl/node';
import { ConfigError } from '@pawl/protocol';
import type { Logger } from '@pawl/runtime';
import type { Etcd } from '../adapters/etcd';
import { DeposedError, TransientError } from '../errors';
import { EtcdError } from '../shared-log/store';
import { pause } from './sleep';
import type { Member } from './steps';

const RETRY = { firstMs: 50, maxMs: 1000 };
/** After this many leases' time a start stops waiting for the cluster. */
const LEASES_TO_START = 2;

/** Runs a member's loop, and stops it. It outlasts the nodes that the member opens, one after each term. */
export class MemberLife implements Lifecycle {
  readonly closed: Promise<void>;
  hasStarted = false;
  private readonly stop = new AbortController();
  private readonly settled = new AbortController();
  private node: Node | null = null;
  private member: Member | null = null;
  private failure: Error | null = null;
  private running: Promise<void> | null = null;
  private draining: Promise<void> | null = null;
  private closing: Promise<void> | null = null;
  private onClosed = (): void => undefined;

  constructor(
    private readonly etcd: Etcd,
    private readonly logger: Logger,
  ) {
    this.closed = new Promise(
      (resolve, reject) => (this.onClosed = () => (this.failure ? reject(this.failure) : resolve())),
    );
    this.closed.catch(() => undefined); // `fail` logs it, for a host that does not listen.
  }

  get stopping(): AbortSignal {
    return this.stop.signal;
  }

  readonly onSettled = (): void => this.settled.abort();

  adopt(node: Node): void {
    this.node = node;
    node.log.journal.onFailure((error) => error instanceof DeposedError || this.fail(error));
  }

  /** False if the member has not settled in good time. It goes on trying. */
  async start(member: Member, leaseSeconds: number): Promise<boolean> {
    this.member = member;
    this.running = this.run(member).catch((error: Error) => this.fail(error));
    await pause(LEASES_TO_START * leaseSeconds * 1000, this.settled.signal);
    if (this.failure) throw this.failure;
    this.hasStarted = true;
    return this.settled.signal.aborted;
  }

  drain(): Promise<void> {
    return (this.draining ??= (async () => {
      this.stop.abort();
      if (this.member?.term) this.member.term.isEnding = true;
      await this.running;
      await this.node?.drain();
    })());
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      try {
        await this.drain();
        await this.node?.close();
      } finally {
        await this.member?.registration.leave();
        this.etcd.close();
        this.onClosed();
      }
    })());
  }

  private async run(member: Member): Promise<void> {
    const { stopping } = this;
    for (let failures = 0; !stopping.aborted;) {
      try {
        await member.step();
        failures = 0;
      } catch (error) {
        if (error === stopping.reason) return;
        if (!(error instanceof TransientError)) throw error;
        if (error instanceof EtcdError && error.isDenial && !this.hasStarted)
          throw new ConfigError(
            `${error.message}. Check cluster.username, and that its role may write /pawl/.`,
          );
        if (this.stop.signal.aborted) return;
        member.trouble.set(error.message);
        await pause(Math.min(RETRY.firstMs * 2 ** failures++, RETRY.maxMs), stopping);
      }
    }
  }

  private fail(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    if (this.hasStarted) this.logger.error('The node is stopping', { error: error.message });
    this.node?.log.journal.fail(error);
    this.onSettled();
    this.close().catch(() => undefined); // `closed` has the first cause.
  }
}
