// The rules by which a mirror and `pawl replay --reexecute` hold an operator's results against their own.
// docs/mirrors.md states them.
import { toUtf8 } from '@pawl/protocol';
import type { AppPort, AppRun, LimitShares, StateStorage } from '../block-producer/app-port';
import { parseAndKeep, parseResults, splitResults, type StoredResult } from '../block-producer/results';
import { resultsWithQueue } from '../timers/queue-writes';
import { Choices } from './choices';
import { bearsOut, writesText, type ClaimedResult } from './claim';
import { CutShort } from './cut-short';
import type { LogAnswers } from './log-answers';

/** How much of a limit a transaction must use here, for a receipt to stand which says that it used all. */
const PLAUSIBLE_SHARE = 0.1;
/** How many ways of answering `ctx.consume` are tried for one transaction, and how many passes are made over a block. */
const MAX_WAYS = 32;
/** The most time that a transaction is given, as a multiple of the limit. */
const MAX_PATIENCE = 64;

export interface RerunPorts {
  app(): Promise<Pick<AppPort, 'execute' | 'trial'>>;
  /** The same that the app reads from. */
  readonly logs: LogAnswers;
  readonly storage: StateStorage;
  readonly hasSystemTxs: boolean;
  /** The indexes of reverts without effects that stand, whatever the app does here. */
  readonly accept: readonly number[];
}

/** Why a receipt stands although the app did not give it here. */
export type Excuse = 'timeout' | 'limit' | 'accept';

export interface Agreed {
  readonly kind: 'agreed';
  /** For the first claim, and perhaps more. */
  readonly bytes: Uint8Array;
  readonly results: readonly StoredResult[];
  readonly excuse: Excuse | null;
}

export type Finding =
  | Agreed
  /** `own` is null if the transaction does not fit the gas that its block had left. */
  | { readonly kind: 'differs'; readonly own: StoredResult | null }
  /** Nothing can be said yet. Asking again may help. */
  | { readonly kind: 'undecided'; readonly why: string };

/** What one way of answering `ctx.consume` has led to. */
interface Way {
  readonly fitting: readonly Agreed[];
  readonly own: StoredResult | null;
  readonly doubt: string | null;
}

/** Runs the transactions of one block again. */
export class Rerun {
  /** How much time the next lone transaction gets, as a multiple of the limit. */
  patience = 1;
  /** Why a difference further on in the block would be no evidence. */
  doubt: string | null = null;
  private suspect = -1;
  /** A result was taken although another, with other writes, might fit its receipt as well. */
  private hasGuessed = false;
  /** Null on the first pass. Later passes try each result that fits. */
  private ways: Choices | null = null;
  private passes = 1;

  constructor(private readonly ports: RerunPorts) {}

  /** Checks the first of these claims, and perhaps more. `runOf` gives a run of at most so many of their transactions. */
  async next(claims: readonly ClaimedResult[], runOf: (count: number) => Promise<AppRun>): Promise<Finding> {
    const apart = claims.findIndex(
      ({ receipt: { index, code } }) =>
        code === 'timeout' || index === this.suspect || this.ports.accept.includes(index),
    );
    const found =
      apart !== 0 && (await this.together(await runOf(apart < 0 ? claims.length : apart), claims));
    return found || this.alone(await runOf(1), claims[0] as ClaimedResult);
  }

  /** After a difference: whether to run the block again from its start, since an earlier guess may be the cause. */
  tryAnotherWay(): boolean {
    this.suspect = -1;
    if (this.ways === null) this.ways = this.hasGuessed ? new Choices() : null;
    else if (!this.ways.next()) return false;
    if (++this.passes <= MAX_WAYS) return this.ways !== null;
    this.doubt ??= 'its receipts leave too much open for every way to be tried';
    return false;
  }

  /** The usual case. Null if the first transaction needs a closer look. */
  private async together(run: AppRun, claims: readonly ClaimedResult[]): Promise<Finding | null> {
    const { logs } = this.ports;
    const app = await this.ports.app();
    logs.begin(run.block.number, claims);
    const { results: bytes, stop } = await app.execute(run);
    const own = parseAndKeep(bytes);
    if (own.length === 0) return stop.kind === 'stalled' ? { kind: 'undecided', why: stop.detail } : null;

    let count = 0;
    for (const result of own) {
      const claim = claims[count] as ClaimedResult;
      const { index, code } = claim.receipt;
      if (!bearsOut(result, claim)) break;
      // Memory may run out after any savepoint. A process that dies twice here gives a lone revert, with any of them.
      if (code === 'limit' || (code === 'app' && own.length === 1) || logs.isOpen(index)) {
        if (this.ways) break;
        this.hasGuessed = true;
        this.doubt ??= logs.doubtAbout(index);
      }
      count++;
    }
    if (count === own.length) return { kind: 'agreed', bytes, results: own, excuse: null };
    this.suspect = run.start + count;
    if (count === 0) return null;
    const agreed = Buffer.concat(splitResults(bytes).slice(0, count));
    return { kind: 'agreed', bytes: agreed, results: own.slice(0, count), excuse: null };
  }

  private async alone(run: AppRun, claim: ClaimedResult): Promise<Finding> {
    const fitting = new Map<string, Agreed>();
    const answers = new Choices();
    const ways: Way[] = [];
    let hasMore = true;
    while (hasMore && ways.length < MAX_WAYS && (this.ways !== null || fitting.size === 0)) {
      const way = await this.tryOneWay(run, claim, answers);
      ways.push(way);
      for (const each of way.fitting) fitting.set(writesText(each.results[0]?.writes ?? []), each);
      hasMore = answers.next();
    }
    const isCut = hasMore && ways.length === MAX_WAYS;
    const doubt =
      ways.find((way) => way.doubt !== null)?.doubt ?? (isCut ? 'it asks for too many logs to try' : null);
    if (fitting.size === 0)
      return doubt === null
        ? { kind: 'differs', own: ways[0]?.own ?? null }
        : { kind: 'undecided', why: doubt };
    this.doubt ??= doubt;
    this.hasGuessed ||= hasMore || fitting.size > 1;
    this.patience = 1;
    return (this.ways ?? new Choices()).choose([...fitting.values()]);
  }

  private async tryOneWay(run: AppRun, claim: ClaimedResult, answers: Choices): Promise<Way> {
    const { logs, accept } = this.ports;
    const { index, code, ...receipt } = claim.receipt;
    const app = await this.ports.app();
    const tryWith = (shares: LimitShares, cut?: CutShort): ReturnType<AppPort['trial']> => {
      answers.repeat();
      logs.begin(run.block.number, [claim], answers);
      return app.trial(run, shares, cut?.add);
    };
    const isAccepted = accept.includes(index) && receipt.logs.length === 0;
    const cut = new CutShort(claim, code === 'timeout' || isAccepted);
    const { results, stop, death } = await tryWith({ time: this.patience, memory: 1 }, cut);
    if (stop.kind === 'stalled') return { fitting: [], own: null, doubt: stop.detail };
    const doubt = logs.isOpen(index) || death !== null ? logs.doubtAbout(index) : null;
    const own = await this.completed(run, results, null);
    const [result = null] = own.results;
    if (result && bearsOut(result, claim)) return { fitting: [own], own: result, doubt };

    let ended = death;
    if (
      !isAccepted &&
      (code === 'timeout' || code === 'limit') &&
      death?.code !== code &&
      cut.results.length > 0
    ) {
      const [time, memory] = code === 'timeout' ? [PLAUSIBLE_SHARE, 1] : [this.patience, PLAUSIBLE_SHARE];
      const strained = await tryWith({ time, memory });
      if (strained.stop.kind === 'stalled') return { fitting: [], own: null, doubt: strained.stop.detail };
      ended = strained.death ?? death;
    }
    const excuse = isAccepted ? 'accept' : code === 'timeout' || code === 'limit' ? code : null;
    const lines = isAccepted || (ended !== null && ended.code === code) ? cut.results : [];
    const all = await Promise.all(lines.map((line) => this.completed(run, toUtf8(line), excuse)));
    const fitting = all.filter(({ results: [each] }) => each && bearsOut(each, claim));
    if (lines.length > 0 && cut.isIncomplete)
      return { fitting, own: result, doubt: 'it makes too many savepoints for each to be tried' };
    // A process that ends here may be this machine's fault, so that is never held against the operator.
    // It may also have ended short of the operator's savepoint, unless both ran out of time, which keeps none.
    if (fitting.length > 0 && death !== null && !(death.code === 'timeout' && code === 'timeout'))
      return { fitting, own: result, doubt: `transaction ${index} does not finish here. ${death.reason}` };
    if (fitting.length > 0 || ended === null || (death === null && ended.code === code))
      return { fitting, own: result, doubt: fitting.length > 0 ? doubt : logs.doubtAbout(index) };
    if (ended.code === 'timeout') this.patience = Math.min(2 * this.patience, MAX_PATIENCE);
    return { fitting, own: result, doubt: `it does not finish here. ${ended.reason}` };
  }

  /** A trial's result lacks what its timers change in their queue. */
  private async completed(run: AppRun, line: Uint8Array, excuse: Excuse | null): Promise<Agreed> {
    const { hasSystemTxs, storage } = this.ports;
    const bytes = hasSystemTxs ? await resultsWithQueue(line, run.setupWrites, storage) : line;
    return { kind: 'agreed', bytes, results: parseResults(bytes), excuse };
  }
}
