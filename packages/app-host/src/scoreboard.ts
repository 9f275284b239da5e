import { formatWrites, MAX_RUN_RESULT_BYTES, parseWrites } from '@pawl/actors';
import { NO_EFFECTS, type KeptEffects } from './effects';
import type { ResultSink } from './engine';
import { MAX_RESULT_BYTES } from './limits';

const SLOT = { resultBytes: 0, savepointBytes: 1, running: 2, readsAsked: 3 };
const SLOTS = Object.keys(SLOT).length;
const SAVEPOINT_AT = SLOTS * Int32Array.BYTES_PER_ELEMENT;
const RESULTS_AT = SAVEPOINT_AT + MAX_RESULT_BYTES;

/**
 * Memory that the worker writes and the node reads. The node sees progress without the worker's help,
 * and finished results outlive the worker.
 */
export class Scoreboard implements ResultSink {
  private readonly slots: Int32Array;
  private readonly text: Buffer;

  constructor(readonly memory = new SharedArrayBuffer(RESULTS_AT + MAX_RUN_RESULT_BYTES + MAX_RESULT_BYTES)) {
    this.slots = new Int32Array(memory, 0, SLOTS);
    this.text = Buffer.from(memory);
  }

  /** The size of the finished results. A frozen board holds its complement. */
  get bytes(): number {
    const bytes = Atomics.load(this.slots, SLOT.resultBytes);
    return bytes < 0 ? ~bytes : bytes;
  }

  get running(): boolean {
    return Atomics.load(this.slots, SLOT.running) === 1;
  }

  set running(running: boolean) {
    Atomics.store(this.slots, SLOT.running, running ? 1 : 0);
  }

  /** Counts modulo 2^32. */
  get readsAsked(): number {
    return Atomics.load(this.slots, SLOT.readsAsked);
  }

  askRead(): number {
    return Atomics.add(this.slots, SLOT.readsAsked, 1);
  }

  append(line: string): void {
    const before = this.bytes;
    const after = before + this.text.write(line, RESULTS_AT + before);
    if (Atomics.compareExchange(this.slots, SLOT.resultBytes, before, after) !== before)
      throw new Error('The node has given up on this worker');
    Atomics.store(this.slots, SLOT.savepointBytes, 0);
  }

  savepoint({ writes, logsJson, consumedJson }: KeptEffects, gasUsed: number): void {
    const lines = [this.bytes, gasUsed, logsJson.join(), consumedJson.join(), formatWrites(writes)].join(
      '\n',
    );
    Atomics.store(this.slots, SLOT.savepointBytes, 0);
    Atomics.store(this.slots, SLOT.savepointBytes, this.text.write(lines, SAVEPOINT_AT));
  }

  /** Takes no more results, unless one came after the first `bytes`: then the worker is well, and it is false. */
  freezeAt(bytes: number): boolean {
    return Atomics.compareExchange(this.slots, SLOT.resultBytes, bytes, ~bytes) === bytes;
  }

  clear(): void {
    Atomics.store(this.slots, SLOT.resultBytes, 0);
    Atomics.store(this.slots, SLOT.savepointBytes, 0);
  }

  copyResults(): Buffer {
    return Buffer.from(this.text.subarray(RESULTS_AT, RESULTS_AT + this.bytes));
  }

  /** What the transaction after the last result had saved. */
  lastSavepoint(): KeptEffects & { readonly gasUsed: number } {
    const end = SAVEPOINT_AT + Atomics.load(this.slots, SLOT.savepointBytes);
    const [bytes, gasUsed, logs = '', consumed = '', writes] = this.text
      .toString('utf8', SAVEPOINT_AT, end)
      .split('\n');
    if (writes === undefined || Number(bytes) !== this.bytes) return { ...NO_EFFECTS, gasUsed: 0 };
    return {
      gasUsed: Number(gasUsed),
      logsJson: [logs],
      consumedJson: [consumed],
      writes: parseWrites(Buffer.from(writes)),
    };
  }
}
