import {
  MAX_RUN_RESULT_BYTES,
  parseResults,
  parseWrites,
  projectState,
  readStatePage,
  readStateValue,
  sequencer,
} from '@pawl/actors';
import type {
  AppIdentity,
  BlockOpened,
  LogLookup,
  LogRef,
  Setup,
  StateWrite,
  StoredResult,
} from '@pawl/actors';
import { startAppRunner, type AppRunner } from '@pawl/app-host';
import { withSnapshot, type Store } from '@pawl/journal';
import type { Node } from '@pawl/node';
import { ConfigError, type BlockConfig, type Receipt } from '@pawl/protocol';

/** Far above a usual limit, so that a slow machine is not taken for another result. */
const LEAST_TIMEOUT_MS = 10_000;

export interface ScratchAppOptions {
  readonly chain: string;
  readonly app: string;
  readonly txTimeoutMs: number;
}

export interface Result extends StoredResult {
  readonly receipt: Receipt;
}

/** An app on a scratch copy of a chain's state. That state moves as the journal says, whatever the app says now. */
export class ScratchApp {
  private runner: AppRunner | null = null;
  private config: BlockConfig | null = null;
  private block = { number: 0, timestamp: 0, gasUsed: 0, logCount: 0 };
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

  open({ number, timestamp, newConfig }: BlockOpened): void {
    this.block = { number, timestamp, gasUsed: 0, logCount: 0 };
    if (newConfig) this.unload(); // A runner has its `params` for good.
    this.config = newConfig ?? this.config;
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
    const { results, stop } = await runner.execute({
      block: { number, timestamp },
      start,
      frames: bytes,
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

  private async load(): Promise<AppRunner> {
    const { chain, app, txTimeoutMs } = this.options;
    const { identity } = this.node.log.durable.of(sequencer, chain);
    if (!identity)
      throw new ConfigError(`The data directory has no sequenced chain ${JSON.stringify(chain)}`);
    return (this.runner ??= await startAppRunner({
      file: app,
      chain,
      origin: identity.origin,
      params: this.config?.params ?? {},
      txTimeoutMs: Math.max(LEAST_TIMEOUT_MS, txTimeoutMs),
      storage: {
        get: (key) => withSnapshot(this.state, (reader) => readStateValue(reader, chain, key)),
        list: (range) => withSnapshot(this.state, (reader) => readStatePage(reader, chain, range)),
        readLog: (ref) => this.readLog(ref),
      },
      log: () => undefined,
    }));
  }

  private async readLog(ref: LogRef): Promise<LogLookup> {
    const isRef = ({ chain, block, logIndex }: LogRef): boolean =>
      chain === ref.chain && block === ref.block && logIndex === ref.logIndex;
    return (this.arrived?.some(isRef) ?? true) ? this.node.sourceLog(ref) : 'not_yet';
  }
}
