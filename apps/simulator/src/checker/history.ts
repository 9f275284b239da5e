import type { ConsumedLog, LogRef } from '@pawl/actors';
import type { InboxLog } from '@pawl/app-host';
import type { Batch, Block, BlockConfig, Diff, Signer, Tx } from '@pawl/protocol';
import { createApp, hasHooks } from '../app';
import { ORIGIN } from '../configs';
import { checkpointOf, digest, digestOfHex, jcs, signed, StateTree, Tree, ZEROS } from './formats';
import { ModelCall, type ModelReceipt, type State } from './model-call';
import { ACTIVATION, activationOf, withQueue } from './model-system';

/** All that a node is free to choose. Everything that it says follows from these. */
export interface Choices {
  readonly bodies: readonly Buffer[];
  readonly batches: readonly { readonly end: number; readonly timestamp: number }[];
  readonly blocks: readonly {
    readonly end: number;
    readonly timestamp: number;
    readonly config: BlockConfig;
  }[];
  /** Whether this block's entry in the block log has a state root. */
  hasRoot(block: number): boolean;
  /** Which execution of this transaction counts, and whether its source came too late for it. */
  execution(index: number): { readonly number: number; readonly tooEarly: boolean };
  /** Null if there is no such log. */
  sourceLog(source: LogRef): ConsumedLog | null;
  /** All of a chain's logs that could ever be consumed. */
  logsOf(chain: string): readonly InboxLog[];
  /** How many transactions had been sequenced when the chain was activated. */
  readonly activatedAt: number;
}

/** A chain just after one transaction. */
export interface Moment {
  readonly block: number;
  readonly receipt: ModelReceipt | null;
  readonly state: State;
  /** Of its block so far. */
  readonly diff: Diff;
}

export interface ModelBlock {
  readonly header: Block;
  readonly receipts: readonly ModelReceipt[];
  readonly diff: Diff;
}

/** The model: one chain's whole history, computed from scratch. */
export class History {
  readonly txs: Tx[] = [];
  readonly tree: Tree;
  readonly batches: Batch[] = [];
  readonly blocks: ModelBlock[] = [];
  readonly moments: Moment[] = [];
  readonly blockLogEntries: string[] = [];
  private readonly stateTrees: StateTree[] = [];
  private blockLogTree: Tree | undefined;
  private genesis: State = {};
  private state: State = {};
  private appVersion: string | null = null;
  private readonly origin: string;

  private constructor(
    private readonly chain: string,
    private readonly choices: Choices,
    private readonly signer: Signer,
  ) {
    this.origin = `${ORIGIN}/${chain}`;
    for (const [index, body] of choices.bodies.entries()) {
      const id = digest(body);
      const chainHash = digestOfHex(this.chainHashBelow(index), id);
      this.txs.push({ index, id, chainHash, body: body.toString('base64') });
    }
    this.tree = new Tree(this.txs.map(({ id }) => id));
    for (const cut of choices.batches) this.addBatch(cut);
  }

  static async of(chain: string, choices: Choices, signer: Signer): Promise<History> {
    const history = new History(chain, choices, signer);
    for (const cut of choices.blocks) await history.addBlock(cut);
    return history;
  }

  chainHashBelow(end: number): string {
    return this.txs[end - 1]?.chainHash ?? ZEROS;
  }

  stateBelow(end: number): State {
    return this.moments[end - 1]?.state ?? this.genesis;
  }

  stateTree(block: number): StateTree {
    return (this.stateTrees[block] ??= new StateTree(this.stateBelow(this.blocks[block]?.header.end ?? 0)));
  }

  blockLog(): Tree {
    return (this.blockLogTree ??= new Tree(this.blockLogEntries));
  }

  blockLogCheckpoint(size: number): string {
    return checkpointOf(`${this.origin}/blocks`, size, this.blockLog().root(0, size), this.signer);
  }

  private addBatch({ end, timestamp }: Choices['batches'][number]): void {
    const { origin, signer, batches } = this;
    const { end: start = 0, hash: parent = ZEROS } = batches.at(-1) ?? {};
    const [chainHash, root] = [this.chainHashBelow(end), this.tree.root(0, end)];
    const fields = { number: batches.length, start, end, timestamp, parent, chainHash, root };
    batches.push({
      ...signed('batch', origin, fields, signer),
      checkpoint: checkpointOf(origin, end, root, signer),
    });
  }

  private async addBlock({ end, timestamp, config }: Choices['blocks'][number]): Promise<void> {
    const number = this.blocks.length;
    const { end: start = 0, hash: parent = ZEROS, stateHash = ZEROS } = this.blocks.at(-1)?.header ?? {};
    const { receipts, diff } = await this.execute({ number, timestamp }, start, end, config);
    const entries = receipts.map((receipt) => Buffer.from(jcs(receipt)).toString('hex'));
    const fields = {
      ...{ number, start, end, timestamp, parent },
      chainHash: this.chainHashBelow(end),
      receiptsRoot: new Tree(entries).root(0, entries.length),
      stateHash: digestOfHex(stateHash, digest(jcs(diff))),
      configHash: digest(jcs(config)),
    };
    const header = signed('block', this.origin, fields, this.signer);
    this.blocks.push({ header, receipts, diff });
    this.blockLogEntries.push(
      header.hash + (this.choices.hasRoot(number) ? this.stateTree(number).root : ''),
    );
  }

  private async execute(
    block: { number: number; timestamp: number },
    start: number,
    end: number,
    config: BlockConfig,
  ): Promise<Omit<ModelBlock, 'header'>> {
    const { choices, chain, origin } = this;
    const receipts: ModelReceipt[] = [];
    let diff: Diff = {};
    const keep = (own: State): void => {
      const writes = withQueue(this.state, own);
      diff = { ...diff, ...writes };
      this.state = { ...this.state, ...writes };
    };
    const hasTimers = hasHooks(config.app?.version ?? null);
    const newCall = (index: number): ModelCall => {
      const logsBefore = receipts.reduce((count, { logs }) => count + logs.length, 0);
      return new ModelCall({
        chain,
        origin,
        block,
        config,
        state: this.state,
        logsBefore,
        index,
        hasTimers,
        choices,
      });
    };
    const app =
      config.app &&
      createApp(
        config.app.version,
        {
          executing: ({ index }) => choices.execution(index).number,
          consuming: (_tx, _source, consume) => consume(),
        },
        () => Promise.reject(new Error('crashed')),
      );

    if (hasTimers && !this.state[ACTIVATION])
      keep({ [ACTIVATION]: activationOf(origin, start, choices.activatedAt, this.signer) });
    if (app && app.version !== this.appVersion) {
      keep(await newCall(start).setUp(app, this.appVersion));
      this.appVersion = app.version;
    }
    if (block.number === 0) this.genesis = this.state;
    for (const tx of this.txs.slice(start, end)) {
      const result = app && (await newCall(tx.index).execute(app, tx));
      if (result) receipts.push(result.receipt);
      keep(result?.writes ?? {});
      this.moments.push({ block: block.number, receipt: result?.receipt ?? null, state: this.state, diff });
    }
    return { receipts, diff };
  }
}
