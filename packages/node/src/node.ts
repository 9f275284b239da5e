import { chainsAmong, DEFINITIONS, LogAnswers, mirror, MODELS, openCore } from '@pawl/actors';
import { refused, runTreesInPlace, supervisorOf, tryLater } from '@pawl/actors';
import type { Core, HeldQuery, Supervisor, TreeRunner, WitnessAnswer } from '@pawl/actors';
import { keccak256 } from '@pawl/evm';
import type { IdIndexSettings } from '@pawl/id-index';
import { Journal, type JournalOptions, type Storage } from '@pawl/journal';
import { ConfigError, PawlError, type NodeStatus, type PoolReport } from '@pawl/protocol';
import { EventLog, MailError, type Clock, type Logger } from '@pawl/runtime';
import { AppQueries } from './app-queries';
import { explainSegment, warnOfMissingStore } from './archive-errors';
import { createChain, type Chain, type Command } from './chain';
import { ChainTime } from './chain-time';
import { nameInKey } from './config/mirror';
import type { Config } from './config/types';
import { LiveActors } from './live-actors';
import type { Membership } from './membership';
import type { Adapters } from './ports';
import { prepareReload, type PreparedReload, type Reloading, type ReloadOptions } from './reload/prepare';
import { statusOf } from './status';

/** How long a drain waits for the app's checks. Their requests were not sequenced, so they can be sent again. */
const CHECK_GRACE_MS = 2000;

export interface NodeParts {
  readonly config: Config;
  readonly storage: Storage;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly aroundCommit?: JournalOptions['aroundCommit'];
  readonly idIndex?: IdIndexSettings;
  /** Hashes the state trees: on the main thread, unless this is given. The node closes it. */
  readonly treeRunner?: TreeRunner;
  readonly cluster?: Membership;
  /** The chains that it refuses to found. */
  readonly existing?: readonly string[];
}

export type Lifecycle = Pick<Node, 'closed' | 'reload' | 'drain' | 'close'>;

/** A journal with its chains. It serves reads from the start, and takes commands once its actors run. */
export class Node {
  /** A reload replaces it. */
  config: Config;
  readonly log: EventLog;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly cluster: Membership | undefined;
  /** What op-supervisor answers, about the followed chains. */
  readonly supervisor: Supervisor;
  /** Settles when the node has stopped: rejected, with the cause, if it could not go on. */
  readonly closed: Promise<void>;
  /** Why the node could not go on, from the moment that it knows. */
  failure: Error | null = null;
  private readonly chains = new Map<string, Chain>();
  private readonly chainTime: ChainTime;
  private readonly appQueries: AppQueries;
  private readonly commands = new Set<Promise<unknown>>();
  /** Why commands are refused while no actors run. */
  readOnlyDetail = 'this node is read-only';
  private actors: LiveActors | null = null;
  private followers: LiveActors | null = null;
  private draining: Promise<void> | null = null;
  private closing: Promise<void> | null = null;
  private onClosed = (): void => undefined;

  private constructor(
    private readonly core: Core,
    private readonly parts: NodeParts,
  ) {
    const { log, logger } = core;
    this.config = parts.config;
    this.log = log;
    this.clock = core.clock;
    this.logger = logger;
    this.cluster = parts.cluster;
    this.supervisor = supervisorOf(core);
    this.chainTime = new ChainTime(core);
    this.appQueries = new AppQueries(core, parts.config);
    this.serveChains();
    this.closed = new Promise(
      (resolve, reject) => (this.onClosed = () => (this.failure ? reject(this.failure) : resolve())),
    );
    this.closed.catch(() => undefined); // It is logged below, for a host that does not listen.
    log.journal.onFailure((error) => {
      this.failure = error;
      // A cluster member outlives its journal, and knows which failures are the end.
      if (!this.cluster) logger.error('The node is stopping', { error: error.message });
      void this.close();
    });
  }

  /** Recovers from `storage`, which it closes if that fails. */
  static async open(parts: NodeParts): Promise<Node> {
    const { config, storage, clock, logger, aroundCommit, idIndex, treeRunner = runTreesInPlace() } = parts;
    for (const cut of storage.cuts ?? [])
      logger.warn('A crash left a write unfinished. It was cut off, and a copy is kept', { ...cut });
    let journal: Journal | undefined;
    try {
      journal = await Journal.open(storage, {
        aroundCommit,
        explainSegment: (error) => explainSegment(error, logger),
      });
      refuseUnlistedChains(journal, config);
      await warnOfMissingStore(journal, logger);
      const log = await EventLog.open(journal, MODELS, clock);
      return new Node(
        await openCore(log, { config: { ...config }, clock, logger, keccak256, treeRunner }, idIndex),
        parts,
      );
    } catch (error) {
      // The id index may have a commit in flight, which the journal waits for.
      await (journal ?? storage).close();
      throw error;
    }
  }

  /** Starts the actors, and resolves once every chain has its genesis. */
  async startActors(adapters: Adapters): Promise<void> {
    this.refuseToFound();
    const founded = this.unfoundedChains;
    this.followers?.stop();
    this.followers = null;
    const actors = await LiveActors.start(this.core, this.config, adapters).catch((error: unknown) => {
      // A start reads the journal, and so fails if a commit has.
      throw this.failure ?? error;
    });
    this.actors = actors;
    this.appQueries.useLive((chain) => actors.table.appOf(chain), adapters.startRunner);
    this.warnOfFounding(founded);
    this.log.subscribe(({ stream, event, time }) => {
      if (event.type === 'BatchSigned') this.chainTime.aheadMs(stream, time);
    });
    if (!this.failure) return;
    this.actors.stop(); // The failure may have closed the node before it knew of them.
    throw this.failure;
  }

  /** Starts the actors that run on a node which only serves reads, unless they run already. `startActors` stops them. */
  follow(): void {
    if (!this.stopping) this.followers ??= LiveActors.follow(this.core, this.config);
  }

  /** Takes another config, or throws and changes nothing. Call it again only once it has settled. */
  async reload(config: Config, { source, alongside }: ReloadOptions = {}): Promise<string[]> {
    const prepared = await this.prepareReload(config, source);
    if (!prepared.isStale()) return prepared.apply(alongside);
    prepared.discard();
    throw this.shuttingDown();
  }

  /** The first half of `reload`. Once it is stale, because the node has begun to lead or to stop, it must be discarded. */
  async prepareReload(config: Config, source?: string): Promise<PreparedReload & { isStale(): boolean }> {
    const { core, actors } = this;
    const onSwitch: Reloading['onSwitch'] = (added) => {
      this.config = config;
      this.appQueries.reload(config);
      if (actors) this.warnOfFounding(added.map(([name]) => name));
      for (const [name, settings] of added) this.followers?.table.followChain(name, settings);
    };
    const { apply, discard } = await prepareReload(
      { core, actors, config: this.config, onSwitch },
      config,
      source,
    ).catch((error: unknown) => Promise.reject(this.stopping ? this.shuttingDown() : error));
    return {
      isStale: () => this.stopping || this.actors !== actors,
      apply: (alongside) => this.track(apply(alongside).finally(() => this.serveChains())),
      discard,
    };
  }

  /** Throws if the config does not fit the journal. */
  checkConfig(): void {
    this.refuseToFound();
    const [copy] = this.cluster ? this.chainsToTakeOver : [];
    if (copy !== undefined)
      throw new ConfigError(
        `"${copy}" is a mirror's copy. Take it over without a cluster first, with --accept-fork.`,
      );
    for (const actor of DEFINITIONS) actor.checkConfig?.(this.core);
  }

  /** For an app that runs this chain's transactions again. */
  logAnswers(chain: string): LogAnswers {
    return new LogAnswers(this.core, chain);
  }

  /** What `POST /witness/add-checkpoint` answers to this body. */
  async addCheckpoint(body: string): Promise<WitnessAnswer> {
    const noWitness = refused(404, 'this node is not a witness');
    if (!this.config.witness) return noWitness;
    try {
      return await this.command(async (actors) => actors.witness?.addCheckpoint(body) ?? noWitness);
    } catch (error) {
      if (error instanceof MailError || error instanceof PawlError) return tryLater(error.message);
      throw error;
    }
  }

  /** Resolves when the node stops, or else when the signal aborts. */
  async untilStopped(signal: AbortSignal): Promise<void> {
    await this.core.watcher.until('', () => false, { signal });
  }

  /** The last offset that is durable. */
  get offset(): number {
    return this.log.journal.low;
  }

  get chainNames(): string[] {
    return [...this.chains.keys()];
  }

  /** The sequenced chains of the config that the journal does not hold yet. */
  private get unfoundedChains(): string[] {
    return Object.keys(this.config.chains).filter((name) => !this.log.journal.streams.has(name));
  }

  /** The chains that this journal has copied from another node, and that the config would have it sequence. */
  get chainsToTakeOver(): string[] {
    const { config, log } = this;
    return Object.keys(config.chains).filter(
      (name) => !config.chains[name]?.mirror && log.durable.of(mirror, name).isCopy,
    );
  }

  /** Where a submit to a mirrored chain belongs. Null for any other chain. */
  sourceOf(chain: string): { readonly url: string; readonly chain: string } | null {
    const settings = Object.hasOwn(this.config.chains, chain) ? this.config.chains[chain]?.mirror : null;
    if (!settings) return null;
    const url = this.actors?.mirroringOf(chain)?.sources.submitUrl ?? ([settings.url].flat()[0] as string);
    return { url, chain: settings.chain ?? nameInKey(settings.verifierKey) };
  }

  /** A chain that a reload adds is unknown to callers until its actors are ready. */
  private serveChains(): void {
    const { core, config, cluster, chains } = this;
    const command: Command = (run) => this.command(run);
    for (const name of [...Object.keys(config.chains), ...Object.keys(config.follow)])
      if (!chains.has(name))
        chains.set(name, createChain(core, { config, cluster }, name, command, this.appQueries));
  }

  private warnOfFounding(names: readonly string[]): void {
    const { chains, keyFile } = this.config;
    const signed = names.filter((name) => !chains[name]?.mirror);
    if (signed.length === 0 || keyFile === null) return;
    this.logger.warn(
      'New chains begin here, signed with keyFile. If that key has signed them before, stop: this is a second history',
      { chains: signed.join(', '), keyFile },
    );
  }

  private refuseToFound(): void {
    const chain = this.unfoundedChains.find((name) => this.parts.existing?.includes(name));
    if (chain === undefined) return;
    throw new ConfigError(
      `The data directory holds no chain "${chain}", and --existing forbids founding one. ` +
        'If the chain is new, start once without that flag.',
    );
  }

  chain(name: string): Chain {
    const chain = this.chains.get(name);
    if (!chain)
      throw new PawlError('unknown_chain', `there is no chain named ${JSON.stringify(name.slice(0, 64))}`);
    return chain;
  }

  status(now = this.clock.now()): NodeStatus {
    const { core, config, chainNames, chainTime, actors, followers, cluster } = this;
    return statusOf({ core, config, chainNames, chainTime, actors, followers, cluster }, now);
  }

  /** What waits in a chain's mempool. Null unless one runs here. */
  mempoolOf(chain: string, query: HeldQuery): PoolReport | null {
    return this.actors?.mempoolOf(chain)?.report?.(query) ?? null;
  }

  /** The names of a chain's queries. Null if it runs no app here. */
  queryNames(chain: string): Promise<readonly string[] | null> {
    return this.appQueries.names(chain);
  }

  /** Why this node would refuse any submit. A pause does not count, since `resume` must reach this node. */
  get writeRefusal(): string | null {
    if (!this.actors) return this.readOnlyDetail;
    if (
      !this.config.witness &&
      Object.values(this.config.chains).every(({ retired, mirror }) => retired || mirror)
    )
      return 'every chain of this node is followed, mirrored or retired';
    return this.cluster?.writeObstacle ?? null;
  }

  /** Whatever goes wrong on a node whose journal has failed is due to that. */
  refusalFor(error: unknown): unknown {
    return this.failure && !(error instanceof PawlError)
      ? new PawlError('unavailable', this.failure.message)
      : error;
  }

  /** True from the moment that the node begins to stop. */
  get stopping(): boolean {
    return this.draining !== null;
  }

  /** Refuses new commands, finishes those admitted, batches and seals, and ends every wait. Reads go on. */
  drain(): Promise<void> {
    return (this.draining ??= (async () => {
      this.log.journal.objects?.close();
      const grace = this.clock.setTimeout(() => this.actors?.giveUp(), CHECK_GRACE_MS);
      await Promise.allSettled(this.commands);
      this.clock.clearTimeout(grace);
      if (!this.failure) await this.actors?.drain();
      this.core.watcher.releaseAll();
    })());
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      const { log } = this;
      await this.drain();
      this.actors?.stop();
      this.followers?.stop();
      this.appQueries.close();
      await this.core.treeRunner.close?.();
      await this.core.ids.stop();
      if (this.actors && !this.failure) await log.snapshot().catch(() => undefined); // Now it is `failure`.
      await log.journal.close();
    })().finally(() => this.onClosed()));
  }

  private shuttingDown(): PawlError {
    return new PawlError('unavailable', this.failure?.message ?? 'the node is shutting down');
  }

  private async command<T>(run: (actors: LiveActors) => Promise<T>): Promise<T> {
    if (this.stopping) throw this.shuttingDown();
    if (!this.actors) throw new PawlError('unavailable', this.readOnlyDetail);
    return this.track(run(this.actors));
  }

  /** A node that is stopping waits for it. */
  private async track<T>(running: Promise<T>): Promise<T> {
    this.commands.add(running);
    try {
      return await running;
    } catch (error) {
      throw this.failure ? new PawlError('unavailable', this.failure.message) : error;
    } finally {
      this.commands.delete(running);
    }
  }
}

function refuseUnlistedChains({ streams }: Journal, { chains, follow }: Config): void {
  for (const name of chainsAmong(streams)) {
    if (Object.hasOwn(chains, name) || Object.hasOwn(follow, name)) continue;
    throw new ConfigError(
      `The data directory holds the chain "${name}", which the config leaves out. ` +
        'Put it back; with "retired: true" it stays read-only.',
    );
  }
}
