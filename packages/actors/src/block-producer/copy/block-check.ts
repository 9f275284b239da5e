import { parseFrames, sliceFrames, toUtf8 } from '@pawl/protocol';
import type { Step } from '../../mirror/copying-machine';
import { quote, type Misbehaviour } from '../../mirror/misbehaviour';
import type { MirrorHost, OpenVersion } from '../../mirror/ports';
import type { ClaimedResult } from '../../rerun/claim';
import type { Agreed, Excuse } from '../../rerun/finding';
import { Rerun } from '../../rerun/rerun';
import { ACTIVATION_KEY, isActivation } from '../../system/activation';
import { MAX_RUN_RESULT_BYTES, needsSystemTxs, type AppRun } from '../app-port';
import { BlockOpened, TxsExecuted, type BlockProducerEvent } from '../events';
import { MAX_RUN } from '../extend';
import type { BlockProducerState } from '../model';
import { setupUnder } from '../open';
import type { TxsReadAhead } from '../read-ahead';
import { formatWrites, parseWrites, receiptOf, writesOf } from '../results';
import { bodyBytesOf, takeFitting } from '../take-run';
import type { Match } from './configs';
import { starvedOfGas } from './gas-floor';
import type { OwnApp } from './own-app';
import { describeDifference, wrongDiff, wrongReceipt, type SignedContents } from './signed-contents';
import { unknownInbox } from './subscriptions';
import { sealing, signedRuns, tally } from './unchecked';

export interface CheckTerms extends Match {
  readonly contents: SignedContents;
  readonly state: BlockProducerState;
  /** Whether an earlier block has activated system transactions. */
  readonly wasActivated: boolean;
  readonly txs: TxsReadAhead;
  /** Why a difference in this block would be no evidence. */
  readonly doubt: string | null;
}

export interface Excused {
  readonly index: number;
  readonly excuse: Excuse;
}

/** One pass over the block, as far as it has come. */
interface Pass {
  readonly opening: BlockOpened;
  readonly runs: TxsExecuted[];
  readonly excused: Excused[];
  next: number;
  gasUsed: number;
  logCount: number;
}

/** Runs one of the operator's blocks again. If all agrees, its events are those that the operator recorded. */
export class BlockCheck {
  private pass: Pass | null = null;
  private rerun: Rerun;
  readonly hasSystemTxs: boolean;

  constructor(
    private readonly host: MirrorHost,
    private readonly own: OwnApp,
    readonly terms: CheckTerms,
  ) {
    this.hasSystemTxs = terms.wasActivated || needsSystemTxs(terms.version.app?.hooks ?? []);
    this.rerun = this.newRerun();
  }

  get excused(): readonly Excused[] {
    return this.pass?.excused ?? [];
  }

  /** Goes on where it last had to wait. It throws at a wrong result. */
  async proceed(): Promise<Step<BlockProducerEvent>> {
    const { contents, config } = this.terms;
    const starved = starvedOfGas(contents, config.maxGas, this.host.mirror);
    if (starved !== null) return { waitsFor: starved };
    for (;;) {
      const pass = (this.pass ??= await this.open());
      const obstacle = (await this.runTxs(pass)) ?? this.compareDiff();
      if (obstacle === null) return { events: [pass.opening, ...pass.runs, sealing(contents)] };
      if (typeof obstacle === 'string') return { waitsFor: obstacle };
      if (!this.rerun.tryAnotherWay()) {
        const doubt = this.rerun.doubt ?? this.terms.doubt;
        if (doubt === null) throw obstacle;
        this.rerun = this.newRerun();
        this.startOver();
        return {
          waitsFor: `block ${contents.block.number} differs here, which proves nothing, since ${doubt}`,
        };
      }
      this.startOver();
    }
  }

  private async open(): Promise<Pass> {
    const { contents, config, version, state, wasActivated } = this.terms;
    const { number, timestamp, start, configHash } = contents.block;
    const { draft } = this.own;
    draft.beginBlock(start);
    const activation = this.hasSystemTxs && !wasActivated ? this.activation() : '';
    const setup = version.app && setupUnder(configHash, version.app.identity, state);
    const writes = setup ? await (await this.app()).setUp(setup, { number, timestamp }) : new Uint8Array();
    const setupWrites = Buffer.concat([toUtf8(activation), writes]);
    const newConfig = configHash === state.latest?.configHash ? null : config;
    const opening = BlockOpened.make({
      number,
      timestamp,
      app: config.app,
      configHash,
      newConfig,
      setupWrites,
    });
    return { opening, runs: [], excused: [], next: start, gasUsed: 0, logCount: 0 };
  }

  /** Only the chain's key can make this write, so it is taken from the diff. */
  private activation(): string {
    const { contents } = this.terms;
    const { key, verifierKey } = this.host.mirror;
    const json = contents.diff.get(ACTIVATION_KEY) ?? 'null';
    if (isActivation(json, { origin: key.origin, verifierKey }))
      return formatWrites([[ACTIVATION_KEY, json]]);
    throw wrongDiff(contents, "does not activate the system transactions that its app's hooks need");
  }

  /** Gives a difference, or why it must wait, or null once every receipt agrees. */
  private async runTxs(pass: Pass): Promise<Misbehaviour | string | null> {
    const { contents, version, txs } = this.terms;
    const { block, claims } = contents;
    if (block.end > block.start && (version.app === null) !== (claims.length === 0)) {
      if (claims.length > 0) return wrongReceipt(contents, 0, 'a receipt, although the block has no app');
      return wrongDiff(contents, 'comes with no receipts, although the block has an app');
    }
    if (claims.length === 0) {
      pass.runs.push(...(await signedRuns(contents, txs)));
      this.own.draft.apply(parseWrites(pass.opening.setupWrites));
      return null;
    }
    while (pass.next < block.end) {
      const at = pass.next - block.start;
      const rest = claims.slice(at, at + MAX_RUN.txs);
      let run: AppRun | undefined;
      const found = await this.rerun.next(rest, async (count) => (run = await this.runOf(pass, count)));
      if (found.kind === 'undecided')
        return `transaction ${pass.next} cannot be checked yet, since ${found.why}`;
      if (found.kind === 'differs') {
        if (!found.own) return wrongReceipt(contents, at, 'more gas than the block had left');
        return wrongReceipt(
          contents,
          at,
          describeDifference((rest[0] as ClaimedResult).receipt, receiptOf(found.own)),
        );
      }
      const refusal = this.hasSystemTxs && unknownInbox(this.host, writesOf(found.results));
      if (refusal) return (this.startOver(), `block ${block.number} cannot be checked, since ${refusal}`);
      this.take(pass, run as AppRun, found, rest.slice(0, found.results.length));
    }
    return null;
  }

  private async runOf(pass: Pass, count: number): Promise<AppRun> {
    const { contents, config, txs } = this.terms;
    const { number, timestamp, start: first } = contents.block;
    const pieces = [];
    for await (const piece of takeFitting(txs, pass.next, {
      txs: count,
      bytes: MAX_RUN.bytes,
      atLeastOne: true,
    }))
      pieces.push(piece);
    return {
      block: { number, timestamp },
      start: pass.next,
      frames: Buffer.concat(pieces.map(({ frames }) => frames.bytes)),
      ids: Buffer.concat(pieces.map(({ ids }) => ids)),
      upcoming: txs.held(pieces.at(-1)?.end ?? pass.next),
      firstLogIndex: pass.logCount,
      gasLeft: config.maxGas - pass.gasUsed,
      maxGas: config.maxGas,
      maxResultBytes: MAX_RUN_RESULT_BYTES,
      setupWrites: pass.next === first ? pass.opening.setupWrites : null,
    };
  }

  private take(
    pass: Pass,
    run: AppRun,
    { bytes, results, excuse }: Agreed,
    claims: readonly ClaimedResult[],
  ): void {
    const { draft } = this.own;
    const { start, setupWrites } = run;
    const [end, sums] = [start + results.length, tally(claims)];
    const bodyBytes = bodyBytesOf(sliceFrames(parseFrames(run.frames), 0, results.length));
    pass.runs.push(
      TxsExecuted.make({ block: run.block.number, start, end, bodyBytes, ...sums, results: bytes }),
    );
    if (excuse) pass.excused.push({ index: start, excuse });
    if (setupWrites) draft.apply(parseWrites(setupWrites));
    for (const { writes } of results) draft.apply(writes);
    draft.executedTo = pass.next = end;
    pass.gasUsed += sums.gasUsed;
    pass.logCount += sums.logCount;
  }

  private compareDiff(): Misbehaviour | null {
    const { contents } = this.terms;
    const [claimed, own] = [contents.diff, this.own.draft.writes];
    for (const keys of claimed.size === own.size ? [own.keys()] : [own.keys(), claimed.keys()]) {
      for (const key of keys) {
        if (claimed.get(key) === own.get(key)) continue;
        const [theirs, ours] = [claimed, own].map((diff) => quote(diff.get(key) ?? 'nothing'));
        return wrongDiff(
          contents,
          `has ${theirs} for the key ${quote(JSON.stringify(key))}, and the app writes ${ours}`,
        );
      }
    }
    return null;
  }

  private app(): Promise<OpenVersion> {
    return this.own.load(this.terms.version, this.hasSystemTxs);
  }

  private newRerun(): Rerun {
    const { own, hasSystemTxs } = this;
    const { accept } = this.host.mirror;
    return new Rerun({
      app: () => this.app(),
      logs: own.logs,
      storage: own.draft.storage,
      hasSystemTxs,
      accept,
    });
  }

  private startOver(): void {
    this.pass = null;
    this.own.unload();
  }
}
