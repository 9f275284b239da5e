import type { EvmLog } from '../head-tracker/events';
import { EvmError, type EvmHeader } from './evm-reader';
import { DOUBTS, LACKS_RECEIPT, type Judgement, type Plausible } from './evm-rules';

interface Witness extends Plausible {
  readonly method: string;
  readonly round: number;
}

/** For how many rounds a doubt must stand. A backend that has yet to index a block may answer with no logs at all. */
const ROUNDS = { usual: 2, withoutLogs: 4 };

/** What a node has said about one block's logs, and whether that is enough to store them. */
export class LogAnswers {
  /** The last plausible answers in a row that have the same logs. */
  private agreeing: readonly Witness[] = [];
  /** By method, what was amiss with its last answer. */
  private readonly problems = new Map<string, string | EvmError>();

  constructor(private readonly header: EvmHeader) {}

  get inDoubt(): Plausible | undefined {
    return this.agreeing.at(-1);
  }

  /** How many rounds of asking the present doubt takes. */
  get rounds(): number {
    const { inDoubt } = this;
    return inDoubt?.logs.length === 0 && this.mayLackLogs(inDoubt) ? ROUNDS.withoutLogs : ROUNDS.usual;
  }

  /** Returns the block's logs, if this answer settles them. */
  weigh(method: string, round: number, answer: Judgement | EvmError): EvmLog[] | null {
    if (typeof answer === 'string' || answer instanceof EvmError) {
      this.problems.set(method, answer);
      return null;
    }
    if (answer.doubts.length === 0) return contentsOf(answer);
    this.problems.set(method, answer.doubts.map((doubt) => DOUBTS[doubt]).join(', and '));
    // Once an answer has a log for each bit of the filter, an answer without those logs is known to lack them.
    if (hasExtraBits(answer) && this.inDoubt && !hasExtraBits(this.inDoubt)) return null;

    const earlier = this.agreeing.filter((other) => agree(other, answer));
    const witness = { ...answer, method, round };
    this.agreeing = [...earlier, witness];
    return this.confirms(earlier, witness) ? contentsOf(answer) : null;
  }

  describe(): string {
    return [...this.problems]
      .map(([method, problem]) => (problem instanceof EvmError ? problem.message : `${method} ${problem}`))
      .join('; ');
  }

  /** Two answers settle most doubts. It takes more where the doubt is just what a missing log looks like. */
  private confirms(earlier: readonly Witness[], witness: Witness): boolean {
    // A node that lacks a transaction's receipt lacks its logs too, however often it is asked.
    const isIncomplete = [...this.problems.values()].includes(LACKS_RECEIPT);
    if (isIncomplete && [...earlier, witness].every(({ doubts }) => doubts.includes('silentEnd')))
      return false;
    if (!this.mayLackLogs(witness)) return earlier.length > 0;
    return (
      earlier.some(({ method }) => method !== witness.method) &&
      earlier.some(({ round }) => witness.round - round + 1 >= this.rounds)
    );
  }

  /** A block that lists no transactions has no logs to lack, whatever its filter says. */
  private mayLackLogs(answer: Plausible): boolean {
    return hasExtraBits(answer) && this.header.transactions?.length !== 0;
  }
}

function hasExtraBits({ doubts }: Plausible): boolean {
  return doubts.includes('extraBits');
}

function agree(a: Plausible, b: Plausible): boolean {
  return JSON.stringify(contentsOf(a)) === JSON.stringify(contentsOf(b));
}

function contentsOf({ logs }: Plausible): EvmLog[] {
  return logs.map(({ origin, topics, data }) => ({ origin, topics, data }));
}
