// `ctx.consume` answers by what had arrived at the time, which no later run can know. So a later run may be told that a
// log has not arrived, wherever the receipt allows for that. It is never given a log that this node does not have.
import type { Receipt } from '@pawl/protocol';
import type { AppStorage, DueLogSearch, LogLookup, LogRef } from '../block-producer/app-port';
import type { Core } from '../core';
import { trackedIn } from '../head-tracker/model';
import { firstUnread } from '../inbox/cursors';
import { searchDueLog } from '../inbox/source';
import { lastConsumable, readSourceLog } from '../queries/source-logs';
import { Choices } from './choices';
import type { ClaimedResult } from './claim';

/** What one transaction asked for and its receipt does not list. */
interface Unlisted {
  readonly answers: LogLookup[];
  hadChoice: boolean;
  /** For each chain that the operator may not have had yet, whether this run supposes so. */
  readonly lacks: Map<string, boolean>;
  /** Why the operator may have got an answer that this node cannot give. */
  doubt: string | null;
}

/** Answers an app's questions about other chains from this node's own view of them, while the app runs again. */
export class LogAnswers implements Pick<AppStorage, 'readLog' | 'searchDueLog'> {
  private run = { block: 0, start: 0, claims: [] as readonly ClaimedResult[], choices: new Choices() };
  private readonly unlisted = new Map<number, Unlisted>();
  private voidable: ((claimed: LogRef) => boolean) | null = null;

  constructor(
    private readonly core: Core,
    private readonly chain: string,
  ) {}

  /** Call it before each run. Without `choices`, each question gets the answer that best fits its receipt. */
  begin(block: number, claims: readonly ClaimedResult[], choices = new Choices()): void {
    this.run = { block, start: claims[0]?.receipt.index ?? 0, claims, choices };
    this.unlisted.clear();
    this.voidable = null;
  }

  /** Whether other answers might have led this transaction to the same receipt. */
  isOpen(index: number): boolean {
    const asked = this.unlisted.get(index);
    if (!asked || (!asked.hadChoice && asked.doubt === null)) return false;
    return asked.answers.length > 1 || asked.answers[0] !== this.receiptOf(index)?.code;
  }

  doubtAbout(index: number): string | null {
    return this.unlisted.get(index)?.doubt ?? null;
  }

  /** A chain whose logs this run has denied the transaction, as an operator does that has not added the chain yet. */
  lackedChain(index: number): string | null {
    const lacks = [...(this.unlisted.get(index)?.lacks ?? [])];
    return lacks.find(([, isLacked]) => isLacked)?.[0] ?? null;
  }

  readonly readLog = async (ref: LogRef, index = -1): Promise<LogLookup> => {
    const { block, choices } = this.run;
    const receipt = this.receiptOf(index);
    if (ref.chain === this.chain && ref.block >= block) return 'not_yet';
    const doubt = this.blindSpot(ref);
    const own = await readSourceLog(this.core, ref);
    if (!receipt || receipt.consumed.some((listed) => isSameLog(listed, ref))) {
      if (doubt !== null) throw new Error(doubt);
      return own;
    }
    const asked: Unlisted = this.unlisted.get(index) ?? {
      answers: [],
      hadChoice: false,
      lacks: new Map(),
      doubt: null,
    };
    const mayLack =
      own !== 'no_such_log' &&
      ref.chain !== this.chain &&
      !receipt.consumed.some(({ chain }) => chain === ref.chain);
    if (mayLack && !asked.lacks.has(ref.chain)) asked.lacks.set(ref.chain, choices.choose([false, true]));
    const options: LogLookup[] = asked.lacks.get(ref.chain) ? ['no_such_log'] : answersFitting(receipt, own);
    const answer = choices.choose(options);
    asked.answers.push(answer);
    asked.hadChoice ||= mayLack || options.length > 1;
    asked.doubt ??= doubt;
    this.unlisted.set(index, asked);
    return answer;
  };

  /**
   * A claim that this node cannot check yet is waited for, unless it may be void. After a take-over, a claim can name a
   * block that was lost. A void claim changes nothing and leaves its log due, so the operator gains nothing by one.
   */
  readonly searchDueLog: AppStorage['searchDueLog'] = async (search) => {
    const doubt = this.blindSpot(search.upTo) ?? this.lateAnchor(search);
    const mayBeVoid = (this.voidable ??= voidableIn(this.run.claims))(search.upTo);
    if (doubt !== null && mayBeVoid) return 'not_yet';
    if (doubt !== null) throw new Error(doubt);
    const own = await searchDueLog(this.core, search);
    return mayBeVoid ? this.run.choices.choose([own, 'not_yet']) : own;
  };

  private receiptOf(index: number): Receipt | undefined {
    return this.run.claims[index - this.run.start]?.receipt;
  }

  /** Why this node cannot tell whether the log exists. */
  private blindSpot({ chain, block }: LogRef): string | null {
    const { config, log } = this.core;
    const name = JSON.stringify(chain.slice(0, 64));
    if (!Object.hasOwn(config.chains, chain) && !Object.hasOwn(config.follow, chain))
      return `it needs a log of ${name}, which this node neither follows nor mirrors`;
    const last = lastConsumable(config, log.durable, chain);
    return block > last ? `it needs block ${block} of ${name}, which this node does not have yet` : null;
  }

  private lateAnchor({ upTo: { chain }, cursors }: DueLogSearch): string | null {
    const anchor = trackedIn(this.core.log.durable, chain)?.followed?.anchor ?? 0;
    const { block = anchor } = firstUnread(cursors) ?? {};
    if (block >= anchor) return null;
    return `the inbox reads "${chain}" from block ${block}, and this node follows it only from block ${anchor}`;
  }
}

const isSameLog = (a: LogRef, b: LogRef): boolean =>
  a.chain === b.chain && a.block === b.block && a.logIndex === b.logIndex;

/** Whether these receipts allow that a claim of a log was void. A claim that holds lists its log. */
function voidableIn(claims: readonly ClaimedResult[]): (claimed: LogRef) => boolean {
  if (!claims.some(({ receipt }) => receipt.code === 'app' && receipt.consumed.length === 0))
    return () => false;
  const nameOf = ({ chain, block, logIndex }: LogRef): string => `${block} ${logIndex} ${chain}`;
  const listed = new Set(claims.flatMap(({ receipt }) => receipt.consumed.map(nameOf)));
  return (claimed) => !listed.has(nameOf(claimed));
}

/** The likeliest first. A success lists every log that it was given. */
function answersFitting({ code }: Receipt, own: LogLookup): LogLookup[] {
  if (own === 'not_yet' || (code === null && own !== 'no_such_log')) return ['not_yet'];
  return code === 'not_yet' ? ['not_yet', own] : [own, 'not_yet'];
}
