import type { Fault, FaultRates } from './faults';
import { isPath, type Path } from './paths';
import { Random } from './random';
import { Scheduler } from './scheduler';

/** The eight promises, and what else a run must show. */
export type Rule =
  | 'Acknowledged means durable'
  | 'One order'
  | 'Exactly once'
  | 'Checkable'
  | 'Results are final'
  | 'Replayable'
  | 'Bounded'
  | 'Loud'
  | 'Heads are sound'
  | 'Answers are right'
  | 'Everything finalizes'
  | 'A leader appears'
  | 'The honest are not accused'
  | 'Finalized means held and checked'
  | 'A cheat is caught'
  | 'Nothing throws';

export interface Violation {
  readonly rule: Rule;
  readonly detail: string;
}

/** With every fault at once, each would hide the others: a node that always crashes never gets far. */
const INTENSITIES = [0, 0, 1, 1, 3];

/** What all parts of one run share: chance, time, the trace and the verdict. */
export class World {
  readonly random: Random;
  readonly scheduler = new Scheduler();
  readonly trace: string[] = [];
  readonly hits = new Map<Fault | Path, number>();
  violation: Violation | null = null;
  /** Faults strike only while this holds. */
  stormy = true;
  /** How far the node's wall clock is off. */
  skewMs = 0;
  private readonly rates: ReadonlyMap<string, number>;

  /** Only these faults can strike. */
  constructor(seed: number, faults: FaultRates) {
    const random = (this.random = new Random(seed));
    this.rates = new Map(
      Object.entries(faults).map(([fault, rate]) => [fault, rate * random.pick(INTENSITIES)]),
    );
  }

  note(who: string, what: string): void {
    if (!this.violation)
      this.trace.push(`${this.scheduler.now.toFixed(1).padStart(8)} ${who.padEnd(7)} ${what}`);
  }

  /** Whether the fault strikes here. `weight` favours a place that is seldom reached. */
  strikes(fault: Fault, where = '', weight = 1): boolean {
    if (!this.stormy || !this.random.chance((this.rates.get(fault) ?? 0) * weight)) return false;
    this.count(fault);
    this.note('FAULT', where ? `${fault}: ${where}` : fault);
    return true;
  }

  reach(path: Path): void {
    this.count(path);
  }

  /** For a name that the product gave, which may be of no interest. */
  reachIfListed(name: string): void {
    if (isPath(name)) this.count(name);
  }

  /** Ends the run. It does not throw, since the product may be on the stack and would catch that. */
  fail(rule: Rule, detail: string): void {
    this.note('BROKEN', `${rule}: ${detail}`);
    this.violation ??= { rule, detail };
    this.scheduler.stop();
  }

  /** Runs beside the rest. Whatever it throws ends the run. */
  spawn(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.fail('Nothing throws', describe(error)));
  }

  private count(name: Fault | Path): void {
    this.hits.set(name, (this.hits.get(name) ?? 0) + 1);
  }
}

export function describe(error: unknown): string {
  return error instanceof Error ? `${error.name}: ${error.message}` : String(error);
}
