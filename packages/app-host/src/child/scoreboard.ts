import { MAX_RUN_RESULT_BYTES } from '@pawl/actors';
import { MAX_RESULT_BYTES } from '../limits';
import type { Salvage } from '../messages';

const SLOT = {
  jobs: 0,
  limitMs: 1,
  steps: 2,
  pulses: 3,
  waits: 4,
  messages: 5,
  resultsOf: 6,
  resultBytes: 7,
  dozing: 8,
  maxGrowthBytes: 9,
};
const MAX_SLOT = 2 ** 31 - 1;
const RESULTS_AT = Object.keys(SLOT).length * Int32Array.BYTES_PER_ELEMENT;

/** What the guard sees of the app's thread at one moment. */
export interface Reading {
  readonly hasJob: boolean;
  /** The time limit of one call into the app. */
  readonly limitMs: number;
  /** How far the process may grow during one call of its job. */
  readonly maxGrowthBytes: number;
  /** Changes whenever a call begins or ends. */
  readonly steps: number;
  /** Changes now and then, for as long as the thread's event loop turns. */
  readonly pulses: number;
  readonly waitsForNode: boolean;
  /** How many messages the thread has sent to the node, as a 32-bit integer that wraps. */
  readonly messages: number;
}

/**
 * Memory that the app's thread writes and the guard's thread reads. The guard sees progress without the app's
 * help, and can hand over the finished results of a run that will never end.
 */
export class Scoreboard {
  private readonly slots: Int32Array;
  private readonly text: Buffer;

  constructor(readonly memory = new SharedArrayBuffer(RESULTS_AT + MAX_RUN_RESULT_BYTES + MAX_RESULT_BYTES)) {
    this.slots = new Int32Array(memory, 0, Object.keys(SLOT).length);
    this.text = Buffer.from(memory, RESULTS_AT);
  }

  beginJob(limitMs: number, maxGrowthBytes: number): void {
    Atomics.store(this.slots, SLOT.limitMs, Math.min(limitMs, MAX_SLOT));
    Atomics.store(this.slots, SLOT.maxGrowthBytes, maxGrowthBytes);
    this.step();
    Atomics.add(this.slots, SLOT.jobs, 1);
    if (Atomics.exchange(this.slots, SLOT.dozing, 0) === 1) Atomics.notify(this.slots, SLOT.dozing);
  }

  endJob(): void {
    Atomics.sub(this.slots, SLOT.jobs, 1);
    this.step();
  }

  step(): void {
    Atomics.add(this.slots, SLOT.steps, 1);
  }

  pulse(): void {
    Atomics.add(this.slots, SLOT.pulses, 1);
  }

  /** Counts the reads and writes for which the thread waits on the node. */
  countWaits(change: 1 | -1): void {
    Atomics.add(this.slots, SLOT.waits, change);
  }

  countMessage(): void {
    Atomics.add(this.slots, SLOT.messages, 1);
  }

  get resultBytes(): number {
    return Atomics.load(this.slots, SLOT.resultBytes);
  }

  /** Empties the results, which from now on are those of this job. 0 is no job. */
  keepResultsOf(id: number): void {
    Atomics.store(this.slots, SLOT.resultsOf, 0);
    Atomics.store(this.slots, SLOT.resultBytes, 0);
    Atomics.store(this.slots, SLOT.resultsOf, id);
  }

  append(line: string): void {
    Atomics.add(this.slots, SLOT.resultBytes, this.text.write(line, this.resultBytes));
    this.step();
  }

  /** A view, which the next job overwrites. */
  results(): Buffer {
    return this.text.subarray(0, this.resultBytes);
  }

  /** A copy of the results. Null if there is no job, or if it ended while they were copied. */
  salvage(): Salvage | null {
    const id = Atomics.load(this.slots, SLOT.resultsOf);
    const bytes = Buffer.from(this.results());
    return id !== 0 && id === Atomics.load(this.slots, SLOT.resultsOf) ? { id, bytes } : null;
  }

  read(): Reading {
    const load = (slot: number): number => Atomics.load(this.slots, slot);
    return {
      hasJob: load(SLOT.jobs) > 0,
      limitMs: load(SLOT.limitMs),
      maxGrowthBytes: load(SLOT.maxGrowthBytes),
      steps: load(SLOT.steps),
      pulses: load(SLOT.pulses),
      waitsForNode: load(SLOT.waits) > 0,
      messages: load(SLOT.messages),
    };
  }

  /** Blocks the guard's thread. */
  sleep(ms: number): void {
    Atomics.wait(this.slots, SLOT.dozing, 0, ms);
  }

  /** Blocks the guard's thread, until a job begins at the latest. */
  doze(ms: number): void {
    Atomics.store(this.slots, SLOT.dozing, 1);
    if (!this.read().hasJob) Atomics.wait(this.slots, SLOT.dozing, 1, ms);
    Atomics.store(this.slots, SLOT.dozing, 0);
  }
}
