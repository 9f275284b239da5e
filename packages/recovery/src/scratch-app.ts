import {
  ACTIVATION_KEY,
  isActivation,
  MAX_RUN_RESULT_BYTES,
  parseResults,
  parseWrites,
  projectState,
  readStateValues,
  scanState,
  sequencer,
} from '@pawl/actors';
import type {
  AppIdentity,
  BlockOpened,
  Identity,
  LogLookup,
  LogRef,
  Setup,
  StateStorage,
  StateWrite,
  StoredResult,
} from '@pawl/actors';
import { createAppHost, type AppRunner } from '@pawl/app-host';
import { withSnapshot, type Store } from '@pawl/journal';
import { parseConfig, type ChainConfig, type Config, type Node } from '@pawl/node';
import { ConfigError, hashFrames, parseFrames, type BlockConfig, type Receipt } from '@pawl/protocol';

/** Far above a usual limit, so that a slow machine is not taken for another result. */
const LEAST_TIMEOUT_MS = 10_000;
const DEFAULTS = parseConfig({});

export interface ScratchAppOptions {
  readonly chain: string;
  readonly app: string;
  /** For the app's limits and the node's secrets. A chain that it does not name has the defaults. */
  readonly config?: Config;
}

export interface Result extends StoredResult {
  readonly receipt: Receipt;
}

/** An app on a scratch copy of a chain's state. That state moves as the journal says, whatever the app says now. */
export class ScratchApp {
  private runner: AppRunner | null = null;
  private config: BlockConfig | null = null;
  private block = { number: 0, timestamp: 0, gasUsed: 0, logCount: 0 };
  private runStart = 0;
  /** As the journal says at this point, whatever hooks the app has now. */
  private hasSystemTxs = false;
  /** If set, no other log had arrived. */
  private arrived: readonly LogRef[] | null = null;

  constructor(
    private readonly node: Node,
    private readonly state: Store,
    private readonly options: ScratchAppOptions,
  ) {}

  async identity(): Promise<AppIdentity> {
    return (await this.load()).identity;
  }

  /** Gives the writes of the block's `genesis` or `migrate`, which are yet to be made. */
  async open({ number, timestamp, newConfig, setupWrites }: BlockOpened): Promise<StateWrite[]> {
    this.block = { number, timestamp, gasUsed: 0, logCount: 0 };
    const writes = parseWrites(setupWrites);
    const [key, json = 'null'] = writes[0] ?? [];
    const activates = !this.hasSystemTxs && key === ACTIVATION_KEY && isActivation(json, this.chainIdentity);
    if (newConfig || activates) this.unload(); // A runner has its `params` and its rules for good.
    this.config = newConfig ?? this.config;
    this.hasSystemTxs ||= activates;
    if (activates) await this.write(writes.splice(0, 1));
    return writes;
  }

  async setUp(setup: Setup): Promise<StateWrite[]> {
    const { number, timestamp } = this.block;
    return parseWrites(await (await this.load()).setUp(setup, { number, timestamp }));
  }

  /** The results of a prefix of these transactions. */
  async execute(
    start: number,
    count: number,
    arrived: readonly LogRef[] | null = null,
  ): Promise<StoredResult[]> {
    const { bytes } = await this.node
      .chain(this.options.chain)
      .frames({ from: start, limit: count, maxBytes: Infinity });
    const { number, timestamp, gasUsed, logCount } = this.block;
    const maxGas = this.config?.maxGas ?? 0;
    const runner = await this.load();
    this.arrived = arrived;
    this.runStart = start;
    const { results, stop } = await runner.execute({
      block: { number, timestamp },
      start,
      frames: bytes,
      ids: hashFrames(parseFrames(bytes)),
      firstLogIndex: logCount,
      gasLeft: maxGas - gasUsed,
      maxGas,
      maxResultBytes: MAX_RUN_RESULT_BYTES,
      setupWrites: null,
    });
    if (stop.kind === 'stalled' && results.length === 0)
      throw new Error(`Transaction ${start} cannot run: ${stop.detail}`);
    return parseResults(results);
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
    const { appHost, block } = config.chains[chain] ?? (DEFAULTS.chains.main as ChainConfig);
    const { origin } = this.chainIdentity;
    const stored: StateStorage = {
      getMany: (keys) => withSnapshot(this.state, (reader) => readStateValues(reader, chain, keys)),
      scan: (scan) => withSnapshot(this.state, (reader) => scanState(reader, chain, scan)),
    };
    return (this.runner ??= await createAppHost({ apps: 1, secretVariables: config.secretVariables })({
      ...appHost,
      file: app,
      chain,
      origin,
      hasSystemTxs: this.hasSystemTxs,
      params: this.config?.params ?? {},
      txTimeoutMs: Math.max(LEAST_TIMEOUT_MS, block.txTimeoutMs),
      storage: {
        ...stored,
        readLog: (ref) => this.readLog(ref),
        searchDueLog: (search) => this.node.searchDueLog(search),
      },
      recent: { ...stored, executedTo: () => this.runStart, dueSetup: () => null },
      log: () => undefined,
      onDeath: () => undefined,
    }));
  }

  private async readLog(ref: LogRef): Promise<LogLookup> {
    const isRef = ({ chain, block, logIndex }: LogRef): boolean =>
      chain === ref.chain && block === ref.block && logIndex === ref.logIndex;
    return (this.arrived?.some(isRef) ?? true) ? this.node.sourceLog(ref) : 'not_yet';
  }
}
