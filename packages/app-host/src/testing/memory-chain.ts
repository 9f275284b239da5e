import {
  activationWrite,
  isBefore,
  isDue,
  isReservedKey,
  MAX_RUN_RESULT_BYTES,
  needsSystemTxs,
} from '@pawl/actors';
import { parseResults, parseWrites, receiptOf, RESERVED_KEYS, systemBody } from '@pawl/actors';
import type {
  BlockContext,
  SystemClaim,
  DueLogSearch,
  DueLogVerdict,
  LogLookup,
  LogRef,
  Setup,
} from '@pawl/actors';
import type { Receipt } from '@pawl/protocol';
import type { App, ChainContext, InboxLog } from '../define-app';
import type { AppRunner } from '../host/app-runner';
import { inProcessRunner } from '../in-process-runner';
import { traitsOf } from '../loading/app-shape';
import { packRun } from '../packed-run';
import { MemoryStorage } from '../state/memory-storage';

const SALT = 'test';

export interface MemoryChainOptions extends ChainContext<unknown> {
  readonly maxGas: number;
  readonly time: number;
}

/** A chain with no journal: state in a map, blocks on demand, and a clock that stands still. */
export class MemoryChain {
  readonly storage = new MemoryStorage(
    async (ref) => this.findLog(ref),
    async (search) => this.searchDueLog(search),
  );
  /** By id. */
  readonly receipts = new Map<string, Receipt>();
  /** What `ctx.consume` finds. */
  readonly logs: InboxLog[] = [];
  time: number;
  hasSystemTxs = false;
  private tip: BlockContext;
  private runners: { readonly plain: AppRunner; readonly pooled: AppRunner } | null = null;

  constructor(private readonly options: MemoryChainOptions) {
    this.time = options.time;
    this.tip = { number: 0, timestamp: options.time };
  }

  get runner(): AppRunner {
    return this.runners?.plain as AppRunner;
  }

  /** The same app, as on a chain with a mempool. */
  get pooledRunner(): AppRunner {
    return this.runners?.pooled as AppRunner;
  }

  get nextBlock(): BlockContext {
    return { number: this.tip.number + 1, timestamp: Math.max(this.time, this.tip.timestamp) };
  }

  /** Runs `genesis` for the first app, and `migrate` for another name or version. */
  async load(app: App<unknown>): Promise<void> {
    const before = this.runners?.plain.identity;
    const start = this.receipts.size;
    const activates = !this.hasSystemTxs && needsSystemTxs(traitsOf(app).hooks);
    const rules = { ...this.options, hasSystemTxs: this.hasSystemTxs || activates };
    const plain = inProcessRunner(app, this.storage, rules);
    if (activates) await this.requireNoReservedKeys();
    const setup: Setup = before
      ? { hook: 'migrate', from: before.version, start }
      : { hook: 'genesis', start };
    if (app.name !== before?.name || app.version !== before.version)
      this.storage.apply(parseWrites(await plain.setUp(setup, before ? this.nextBlock : this.tip)));
    if (activates)
      this.storage.apply([activationWrite({ index: start, salt: SALT, asOf: start, signature: '' })]);
    this.hasSystemTxs = rules.hasSystemTxs;
    this.runners = { plain, pooled: inProcessRunner(app, this.storage, { ...rules, hasMempool: true }) };
  }

  /** Whether the app cannot see this key. */
  hides(key: string): boolean {
    return this.hasSystemTxs && isReservedKey(key);
  }

  /** In one block, or in more if they need more gas than one has. */
  async execute(bodies: readonly Uint8Array[]): Promise<Receipt[]> {
    const { maxGas } = this.options;
    const receipts: Receipt[] = [];
    let room = { gasLeft: 0, firstLogIndex: 0 };
    while (receipts.length < bodies.length) {
      if (room.gasLeft === 0) [this.tip, room] = [this.nextBlock, { gasLeft: maxGas, firstLogIndex: 0 }];
      const { results, stop } = await this.runner.execute({
        ...packRun(bodies.slice(receipts.length)),
        ...room,
        block: this.tip,
        start: this.receipts.size,
        maxGas,
        maxResultBytes: MAX_RUN_RESULT_BYTES,
        setupWrites: null,
      });
      if (stop.kind === 'stalled') throw new Error(stop.detail);
      for (const result of parseResults(results)) {
        const receipt = receiptOf(result);
        this.storage.apply(result.writes);
        this.receipts.set(receipt.id, receipt);
        receipts.push(receipt);
        room.gasLeft -= receipt.gasUsed;
        room.firstLogIndex += receipt.logs.length;
      }
      if (stop.kind === 'block_full') room.gasLeft = 0;
    }
    return receipts;
  }

  /** Executes a system transaction in a block of its own. */
  async claim(claim: SystemClaim): Promise<Receipt> {
    const [receipt] = await this.execute([systemBody(claim, { salt: SALT, asOf: this.receipts.size })]);
    return receipt as Receipt;
  }

  private async requireNoReservedKeys(): Promise<void> {
    const [[key] = []] = (await this.storage.scan({ ...RESERVED_KEYS, limit: 1, reverse: false })).entries;
    if (key !== undefined)
      throw new Error(
        `An app with onTimer or onLog cannot run on state that has the key ${JSON.stringify(key)}`,
      );
  }

  private findLog(ref: LogRef): LogLookup {
    const ofChain = this.logs.filter(({ chain }) => chain === ref.chain);
    const found = ofChain.find(({ block, logIndex }) => block === ref.block && logIndex === ref.logIndex);
    if (!found) return ofChain.some(({ block }) => block >= ref.block) ? 'no_such_log' : 'not_yet';
    return 'topic' in found
      ? { topic: found.topic, data: found.data }
      : { origin: found.origin, topics: found.topics, data: found.data };
  }

  /** A test delivers the logs that it chooses, so none counts as skipped. */
  private searchDueLog({ upTo, cursors }: DueLogSearch): DueLogVerdict {
    const log = this.logs.find(
      (each) => each.chain === upTo.chain && !isBefore(each, upTo) && !isBefore(upTo, each),
    );
    return log && isDue(cursors, log) ? 'this' : 'none';
  }
}
