import { inProcessRunner } from '@pawl/app-host';
import {
  decodePage,
  Member,
  SharedLog,
  TransientError,
  type Directory,
  type MemberFile,
  type Peer,
} from '@pawl/cluster';
import { exportBackup, importBackup } from '@pawl/journal';
import { Node, type ClusterConfig, type Config, type Logger } from '@pawl/node';
import type { Signer } from '@pawl/protocol';
import type { Bucket } from '../bucket';
import { countingApp } from './app';
import { Disk } from '../disk/disk';
import { faultyIo, type Io } from '../disk/io';
import { Life } from '../life';
import { treeRunnerOf } from '../ports';
import { describe, type World } from '../world';
import type { Ledger } from './ledger';
import { LEASE_MS, Link } from './network';
import type { Store } from './store';

const MAX_DOWNTIME_MS = 1.5 * LEASE_MS;
/** A leader makes way after four leases, and a revocation that is lost costs one more. */
export const HANG_LIMIT_MS = 6 * LEASE_MS;
/** So small that most commits take several values, and many take several parts. */
const SIZES = { partBytes: 2048, valueBytes: 512 };

/** What the members of a run share. */
export interface Cluster {
  readonly world: World;
  readonly store: Store;
  readonly bucket: Bucket;
  readonly signer: Signer;
  readonly ledger: Ledger;
  readonly hosts: readonly MemberHost[];
}

/** One machine. It runs a member as `pawl serve` does, and starts it again whenever its process ends. */
export class MemberHost {
  readonly url: string;
  life: Life | null = null;
  /** Null until it serves. */
  member: Member | null = null;
  disk: Disk;
  starts = 0;
  cutOffUntil = 0;
  /** Until then its disk finishes no write. */
  hangsUntil = 0;
  private file: MemberFile | null = null;
  private backup: { readonly disk: Disk; isCommitted: boolean } | null = null;

  constructor(
    readonly name: string,
    private readonly config: Config & { readonly cluster: ClusterConfig },
    private readonly cluster: Cluster,
  ) {
    this.url = `http://${name}.invalid`;
    this.disk = new Disk(cluster.world);
  }

  get leads(): boolean {
    return this.member?.node.cluster?.status().role === 'leader';
  }

  start(): void {
    const { world } = this.cluster;
    world.note(this.name, `start ${++this.starts}`);
    const life = (this.life = new Life(world, (death) => {
      world.note(this.name, `ends: ${death}`);
      this.life = this.member = null;
      this.disk.outlive(death);
      world.scheduler.after(world.random.fraction() * world.random.pick([50, MAX_DOWNTIME_MS]), () =>
        this.start(),
      );
    }));
    world.spawn(
      this.live(life)
        .then(() => life.wait(1))
        .then(() => life.end('exit')),
    );
  }

  loseDisk(): void {
    this.life?.end('power loss');
    [this.disk, this.file, this.backup] = [new Disk(this.cluster.world), null, null];
  }

  private async live(life: Life): Promise<void> {
    const { world, store } = this.cluster;
    const link = new Link(life, () => world.scheduler.now < this.cutOffUntil);
    const log: Logger['info'] = (message, fields = {}) => {
      world.note(this.name, `${message} ${JSON.stringify(fields)}`);
      if (message === 'No longer leading') world.reach('leader deposed');
      // A standby that computes another root than its leader signed says so in this way.
      // One whose tree lacks a diff that the object store cannot give builds the tree again.
      if (/^(An actor crashed|The state tree)/.test(message) && !JSON.stringify(fields).includes('.seg is'))
        world.fail('Nothing throws', JSON.stringify(fields));
    };
    const logger = { debug: log, info: log, warn: log, error: log };
    try {
      this.member = await Member.start({
        config: { ...this.config.cluster, advertise: this.url },
        clock: life.clock,
        logger,
        shared: new SharedLog(link.connect(store), this.config.cluster.name, SIZES),
        directory: this.directory(life, logger),
        peerAt: (url, token, signal) => this.peerAt(url, token, link, signal),
      });
      life.starting = false;
      await this.member.closed;
    } catch (error) {
      // A new member that hears nothing from the store gives up its start. Nothing else may stop one.
      if (!describe(error).includes('Cannot reach'))
        world.fail('Nothing throws', `${this.name} stopped with ${describe(error)}`);
    }
  }

  private io(life: Life): Io {
    const { world } = this.cluster;
    const io = faultyIo(life, () => undefined);
    return {
      ...io,
      change: async (...step) => {
        const hangMs = this.hangsUntil - world.scheduler.now;
        if (hangMs > 0)
          await Promise.all([life.wait(hangMs), hangMs > HANG_LIMIT_MS && this.requireGone(life)]);
        return io.change(...step);
      },
    };
  }

  /** Call as a write begins that will outlast the limit. */
  private async requireGone(life: Life): Promise<void> {
    const { world, store } = this.cluster;
    const began = world.scheduler.now;
    await life.wait(HANG_LIMIT_MS);
    if (life.pausedUntil > began || !this.member) return;
    if (this.member.node.cluster?.inTouch || store.leaseOf(this.url))
      world.fail(
        'Loud',
        `${this.name} is ready or has a lease, and its disk has hung for ${HANG_LIMIT_MS} ms`,
      );
    world.reach('lease given up for a hung disk');
  }

  private directory(life: Life, logger: Logger): Directory {
    const { world, signer, ledger, bucket } = this.cluster;
    const idIndex = { spanBits: 4, salt: [1, 3, 5, 7] as const, falseMatches: 0.1 };
    return {
      open: async ({ cluster, beforeCommit, watch }) => {
        if (this.backup?.isCommitted) [this.disk, this.backup] = [this.backup.disk, null];
        const objectStore = this.config.objectStore && bucket.connect(life, this.disk);
        const node = await Node.open({
          config: this.config,
          storage: { ...watch(this.disk.open(this.io(life))), objectStore },
          clock: life.clock,
          logger,
          idIndex,
          treeRunner: treeRunnerOf(world.random),
          cluster,
          aroundCommit: ({ records }, commit) => beforeCommit(records).then(commit),
        });
        node.log.subscribe((entry) => ledger.onDurable(this.name, entry));
        return node;
      },
      credentials: async () => ({ path: this.name, signer, file: this.file, doubt: null, acceptFork: false }),
      enrol: (file) => life.wait(1).then(() => void (this.file = file)),
      startActors: (node, powers) =>
        node.startActors({
          ...powers,
          startRunner: async (app) => inProcessRunner(countingApp, app.storage, app),
        }),
      loadBackup: async (peer) => {
        const disk = new Disk(world);
        const summary = await disk.restore((storage) => importBackup(peer.backup(), storage));
        this.backup = { disk, isCommitted: false };
        return summary;
      },
      commitBackup: async () => {
        await life.wait(1);
        if (this.backup) this.backup.isCommitted = true;
        world.reach("loaded a peer's backup");
      },
    };
  }

  private peerAt(url: string, token: string, link: Link, signal: AbortSignal): Peer {
    const { hosts, world } = this.cluster;
    async function serve<T>(read: (node: Node) => Promise<T>): Promise<T> {
      const peer = hosts.find((host) => host.url === url);
      await peer?.life?.wait(0);
      const node = peer?.member?.node;
      if (!peer || !node?.cluster?.isPeer(token) || world.scheduler.now < peer.cutOffUntil)
        throw new TransientError(`${url} does not serve this node`);
      return read(node).catch((error: unknown) => Promise.reject(new TransientError(describe(error))));
    }
    const ask = <T>(read: (node: Node) => Promise<T>): Promise<T> =>
      link.call('peer', () => serve(read), { signal, patience: 3 });
    return {
      url,
      async commitAfter(offset, withDigest) {
        const bytes = await ask(async ({ cluster }) => cluster?.historyAfter(offset, withDigest));
        world.reach('caught up from a peer');
        return decodePage(Buffer.from(bytes ?? []));
      },
      async *backup() {
        yield* await ask(({ log }) =>
          log.read(async (view) => {
            const pieces: Uint8Array[] = [];
            for await (const piece of exportBackup(view)) pieces.push(piece);
            return pieces;
          }),
        );
      },
    };
  }
}
