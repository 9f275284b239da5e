// The rules by which a mirror and `pawl replay --reexecute` hold an operator's results against their own.
// docs/mirrors.md states them.
import type { AppRun } from '../block-producer/app-port';
import { parseAndKeep, splitResults } from '../block-producer/results';
import { Choices } from './choices';
import { bearsOut, writesText, type ClaimedResult } from './claim';
import type { Agreed, Finding } from './finding';
import { LoneTrial, type Way } from './lone-trial';
import type { RerunPorts } from './ports';

/** How many ways of answering `ctx.consume` are tried for one transaction, and how many passes are made over a block. */
const MAX_WAYS = 32;
/** The most time that a transaction is given, as a multiple of the limit. */
const MAX_PATIENCE = 64;

const writesOf = ({ results: [first] }: Agreed): string => writesText(first?.writes ?? []);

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
    const trial = new LoneTrial(this.ports, run, claim, answers);
    const ways: Way[] = [];
    let hasMore = true;
    while (hasMore && ways.length < MAX_WAYS && (this.ways !== null || fitting.size === 0)) {
      const way = await trial.tryWay(this.patience);
      if (way.needsMoreTime) this.patience = Math.min(2 * this.patience, MAX_PATIENCE);
      const judged = this.judgeLackedChain(way, claim.receipt.index, fitting);
      ways.push(judged);
      for (const each of judged.fitting) fitting.set(writesOf(each), each);
      hasMore = answers.next();
    }
    const isCut = hasMore && ways.length === MAX_WAYS;
    const doubts = new Set(ways.flatMap((way) => way.doubt ?? []));
    const doubt =
      [...doubts].slice(0, 2).join(', or ') || (isCut ? 'it asks for too many logs to try' : null);
    if (fitting.size === 0)
      return doubt === null
        ? { kind: 'differs', own: ways[0]?.own ?? null }
        : { kind: 'undecided', why: doubt };
    this.doubt ??= doubt;
    this.hasGuessed ||= hasMore || fitting.size > 1;
    this.patience = 1;
    return (this.ways ?? new Choices()).choose([...fitting.values()]);
  }

  /** No later run can know when an operator added a chain. So a result that only its lack explains is neither taken nor evidence. */
  private judgeLackedChain(way: Way, index: number, found: ReadonlyMap<string, Agreed>): Way {
    const chain = this.ports.logs.lackedChain(index);
    if (chain === null) return way;
    const added = way.fitting.filter((each) => !found.has(writesOf(each)));
    if (added.length === 0 || this.ports.accept.includes(index))
      return { ...way, fitting: added.map((each) => ({ ...each, excuse: 'accept' })) };
    const doubt =
      `the operator found no log of ${JSON.stringify(chain)} for transaction ${index}, and may not have had that chain yet. ` +
      'If you believe that, name the index in mirror.accept, or in --accept for a replay';
    return { ...way, fitting: [], doubt };
  }
}
