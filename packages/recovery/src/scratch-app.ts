import { ACTIVATION_KEY, isActivation, MAX_RUN_RESULT_BYTES, parseWrites, projectState } from '@pawl/actors';
import { readStateValues, Rerun, scanState, sequencer, writesOnOpening } from '@pawl/actors';
import type { AppIdentity, AppRun, ClaimedResult, Identity, LogAnswers, Opening } from '@pawl/actors';
import type { Setup, StateStorage, StateWrite } from '@pawl/actors';
import { createAppHost, type AppRunner } from '@pawl/app-host';
import { withSnapshot, type Store } from '@pawl/journal';
import { parseConfig, type ChainConfig, type Config, type Node } from '@pawl/node';
import { ConfigError, hashFrames, parseFrames, type BlockConfig } from '@pawl/protocol';

const DEFAULTS = parseConfig({});

export interface ScratchAppOptions {
  readonly chain: string;
  readonly app: string;
  /** For the app's limits and the node's secrets. A chain that it does not name has the defaults. */
  readonly config?: Config;
  /** The indexes of reverts without effects that stand, besides those in the config's `mirror.accept`. */
  readonly accept?: readonly number[];
}

export type Result = Required<ClaimedResult>;

/** An app on a scratch copy of a chain's state. That state moves as the journal says, whatever the app says now. */
export class ScratchApp {
  private runner: AppRunner | null = null;
  private config: Pick<BlockConfig, 'params' | 'maxGas'> | null = null;
  private block = { number: 0, timestamp: 0, gasUsed: 0, logCount: 0 };
  private runStart = 0;
  /** As the journal says at this point, whatever hooks the app has now. */
  private hasSystemTxs = false;
  private readonly logs: LogAnswers;
  private readonly settings: ChainConfig;
  private readonly stored: StateStorage;

  constructor(
    private readonly node: Node,
    private readonly state: Store,
    private readonly options: ScratchAppOptions,
  ) {
    const { chain, config = DEFAULTS } = options;
    this.logs = node.logAnswers(chain);
    this.settings = config.chains[chain] ?? (DEFAULTS.chains.main as ChainConfig);
    this.stored = {
      getMany: (keys) => withSnapshot(state, (reader) => readStateValues(reader, chain, keys)),
      scan: (scan) => withSnapshot(state, (reader) => scanState(reader, chain, scan)),
    };
  }

  async identity(): Promise<AppIdentity> {
    return (await this.load()).identity;
  }

  /** Gives the writes of the block's `genesis` or `migrate`, which are yet to be made. */
  async open(opening: Opening): Promise<StateWrite[]> {
    const { number, timestamp } = opening;
    this.block = { number, timestamp, gasUsed: 0, logCount: 0 };
    const writes = parseWrites(writesOnOpening(opening));
    const at = this.hasSystemTxs ? -1 : writes.findIndex(([key]) => key === ACTIVATION_KEY);
    const activates = isActivation(writes[at]?.[1] ?? 'null', this.chainIdentity);
    const newConfig =
      opening.type === 'BlockOpened'
        ? opening.newConfig
        : opening.newLimits && { ...opening.newLimits, params: this.settings.params };
    // A runner has its `params` and its rules for good, and its cache would miss a copied diff.
    if (newConfig || activates || opening.type === 'BlockCopied') this.unload();
    this.config = newConfig ?? this.config;
    this.hasSystemTxs ||= activates;
    if (activates) await this.write(writes.splice(at, 1));
    return writes;
  }

  async setUp(setup: Setup): Promise<StateWrite[]> {
    const { number, timestamp } = this.block;
    return parseWrites(await (await this.load()).setUp(setup, { number, timestamp }));
  }

  /** For the block that was opened last. */
  rerun(): Rerun {
    const { logs, stored: storage, hasSystemTxs, options, settings } = this;
    const accept = [...(options.accept ?? []), ...(settings.mirror?.accept ?? [])];
    return new Rerun({ app: () => this.load(), logs, storage, hasSystemTxs, accept });
  }

  async runOf(start: number, count: number): Promise<AppRun> {
    const { bytes } = await this.node
      .chain(this.options.chain)
      .frames({ from: start, limit: count, maxBytes: Infinity });
    const { number, timestamp, gasUsed, logCount } = this.block;
    const maxGas = this.config?.maxGas ?? 0;
    this.runStart = start;
    return {
      block: { number, timestamp },
      start,
      frames: bytes,
      ids: hashFrames(parseFrames(bytes)),
      firstLogIndex: logCount,
      gasLeft: maxGas - gasUsed,
      maxGas,
      maxResultBytes: MAX_RUN_RESULT_BYTES,
      setupWrites: null,
    };
  }

  write(writes: readonly StateWrite[]): Promise<void> {
    return this.state.commit(projectState(this.options.chain, writes));
  }

  advance(results: readonly Result[]): Promise<void> {
    for (const { receipt } of results) {
      this.block.gasUsed += receipt.gasUsed;
      this.block.logCount += receipt.logs.length;
    }
    return this.write(results.flatMap(({ writes }) => writes));
  }

  /** Also drops what the runner has cached of its own writes. */
  unload(): void {
    this.runner?.close();
    this.runner = null;
  }

  private get chainIdentity(): Identity {
    const { chain } = this.options;
    const { identity } = this.node.log.durable.of(sequencer, chain);
    if (identity) return identity;
    throw new ConfigError(`The data directory has no sequenced chain ${JSON.stringify(chain)}`);
  }

  private async load(): Promise<AppRunner> {
    const { chain, app, config = DEFAULTS } = this.options;
    const { stored, logs } = this;
    const { appHost, block } = this.settings;
    const { origin } = this.chainIdentity;
    return (this.runner ??= await createAppHost({ apps: 1, secretVariables: config.secretVariables })({
      ...appHost,
      file: app,
      chain,
      origin,
      hasSystemTxs: this.hasSystemTxs,
      params: this.config?.params ?? {},
      txTimeoutMs: block.txTimeoutMs,
      storage: { ...stored, readLog: logs.readLog, searchDueLog: logs.searchDueLog },
      recent: { ...stored, executedTo: () => this.runStart, dueSetup: () => null },
      log: () => undefined,
      onDeath: () => undefined,
    }));
  }
}
