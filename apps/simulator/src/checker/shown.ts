import { isDeepStrictEqual } from 'node:util';
import type { Progress } from '@pawl/node';
import { WAIT_LEVELS, type Batch, type Block, type BlockContents, type Receipt } from '@pawl/protocol';
import type { TreeHead, TxState, WaitLevel } from '@pawl/protocol';
import type { Post } from '../evm/settlement';
import type { Rule, World } from '../world';
import { jcs } from './formats';
import type { History } from './history';
import type { ModelReceipt } from './model-call';

interface Answer {
  readonly rule: Rule;
  readonly what: string;
  readonly at: number;
  readonly given: unknown;
  readonly expected: (history: History) => unknown;
}

export const clip = (value: unknown): string =>
  String(value === undefined ? value : jcs(value)).slice(0, 700);

/**
 * Every answer that one chain has given, in any life of the node. Each is held at once against the earlier
 * ones, and at the end against the model.
 */
export class Shown {
  /** The furthest that each level has been seen. */
  readonly reached = Object.fromEntries(WAIT_LEVELS.map((level) => [level, 0])) as Record<WaitLevel, number>;
  lastBatch = 0;
  lastBlock = -1;
  readonly indexes = new Map<string, number>();
  private readonly pinned = new Map<string, unknown>();
  private readonly answers: Answer[] = [];

  constructor(
    private readonly world: World,
    readonly chain: string,
  ) {}

  fail(rule: Rule, detail: string): void {
    this.world.fail(rule, `"${this.chain}": ${detail}`);
  }

  /** Only `safe` may fall. */
  progress(progress: Progress, lastBlock: number): void {
    for (const level of WAIT_LEVELS) {
      const [now, before] = [progress[level], this.reached[level]];
      if (now < before && level !== 'safe')
        this.fail(
          'Acknowledged means durable',
          `${before} transactions were shown as ${level}, and now ${now} are`,
        );
      this.reached[level] = Math.max(now, before);
    }
    this.lastBlock = Math.max(this.lastBlock, lastBlock);
  }

  /** An answer says that all below `end` has come this far. */
  reaches(level: WaitLevel, end: number): void {
    if (end > this.reached[level])
      this.fail(
        'Acknowledged means durable',
        `index ${end - 1} was shown as ${level} before that was durable`,
      );
  }

  /** Whatever is said of this first must be said for ever. */
  pin(rule: Rule, what: string, value: unknown): boolean {
    const isNew = !this.pinned.has(what);
    if (isNew) this.pinned.set(what, value);
    else if (!isDeepStrictEqual(this.pinned.get(what), value))
      this.fail(rule, `${what} was ${clip(this.pinned.get(what))}, and is now ${clip(value)}`);
    return isNew;
  }

  expect(rule: Rule, what: string, given: unknown, expected: Answer['expected']): void {
    this.answers.push({ rule, what, at: this.world.scheduler.now, given, expected });
  }

  placed(index: number, id: string): void {
    this.reaches('sequenced', index + 1);
    this.indexes.set(id, index);
    this.pin('Exactly once', `the index of ${id}`, index);
    if (this.pin('One order', `the id at ${index}`, id))
      this.expect('One order', `the id at ${index}`, id, ({ txs }) => txs[index]?.id);
  }

  batch(batch: Batch): void {
    const { number } = batch;
    this.reaches('batched', batch.end);
    this.lastBatch = Math.max(this.lastBatch, number);
    if (this.pin('Checkable', `batch ${number}`, { ...batch }))
      this.expect('Checkable', `batch ${number}`, { ...batch }, ({ batches }) => batches[number]);
  }

  block({ receipts, diff, ...header }: Block & BlockContents): void {
    const { number } = header;
    this.reaches('sealed', header.end);
    // First, since a wrong receipt says more than the wrong hash that follows from it.
    if (receipts) {
      const given = receipts.map((receipt) => this.receipt(receipt));
      this.expect(
        'Results are final',
        `the receipts of block ${number}`,
        given,
        (h) => h.blocks[number]?.receipts,
      );
    }
    if (diff)
      this.expect('Results are final', `the diff of block ${number}`, diff, (h) => h.blocks[number]?.diff);
    this.blockHash(number, header.hash);
    if (this.pin('Checkable', `block ${number}`, header))
      this.expect('Checkable', `block ${number}`, header, ({ blocks }) => blocks[number]?.header);
  }

  blockHash(number: number, hash: string): void {
    const what = `the hash of block ${number}`;
    if (this.pin('Checkable', what, hash))
      this.expect('Checkable', what, hash, (h) => h.blocks[number]?.header.hash);
  }

  checkpoint(note: string): number {
    const size = Number(note.split('\n')[1]);
    const what = `the checkpoint of size ${size}`;
    this.reaches('batched', size);
    if (this.pin('Checkable', what, note))
      this.expect(
        'Checkable',
        what,
        note,
        ({ batches }) => batches.find(({ end }) => end === size)?.checkpoint,
      );
    return size;
  }

  post({ block, blockHash, checkpoint }: Post): void {
    this.blockHash(block, blockHash);
    const size = this.checkpoint(checkpoint);
    this.expect(
      'Checkable',
      `that the post of block ${block} covers it`,
      true,
      ({ blocks }) => (blocks[block]?.header.end ?? Infinity) <= size,
    );
  }

  contractPost({ size, root }: TreeHead): void {
    this.pin('Checkable', `the posted root of ${size} blocks`, root);
    const batched = this.reached.batched;
    this.expect(
      'Checkable',
      `that a batch covered block ${size - 1} when it was posted`,
      true,
      ({ blocks }) => (blocks[size - 1]?.header.end ?? Infinity) <= batched,
    );
  }

  /** Returns it as the model has it. */
  receipt(receipt: Receipt): ModelReceipt {
    const { reason, ...hashed } = receipt;
    this.reaches('executed', receipt.index + 1);
    this.pin('Results are final', `receipt ${receipt.index}`, [hashed, reason]);
    return hashed;
  }

  /** `before` is how far the chain had been seen when the question was asked. */
  txState({ index, id, status, batch, block, receipt }: TxState, before: Progress): void {
    this.placed(index, id);
    this.reaches(status, index + 1);
    const least = (['finalized', 'sealed', 'executed'] as const).find((level) => index < before[level]);
    if (
      (least && WAIT_LEVELS.indexOf(status) < WAIT_LEVELS.indexOf(least)) ||
      (batch === null && index < before.batched)
    )
      this.fail(
        'Answers are right',
        `transaction ${index} is ${status} in batch ${batch}, and had come further`,
      );
    const given = { batch, block, receipt: receipt && this.receipt(receipt) };
    this.expect('Results are final', `the state of transaction ${index}`, given, ({ batches, moments }) => {
      const { block = null, receipt = null } = status === 'sequenced' ? {} : (moments[index] ?? {});
      return { batch: batch === null ? null : batches.findIndex(({ end }) => index < end), block, receipt };
    });
  }

  /** Returns how many answers it held against the model. */
  holdAgainst(history: History): number {
    const telling = (answer: Answer): number => Number(answer.rule === 'Checkable');
    for (const { rule, what, at, given, expected } of this.answers.toSorted(
      (a, b) => telling(a) - telling(b),
    )) {
      const wanted = expected(history);
      if (!isDeepStrictEqual(given, wanted))
        this.fail(
          rule,
          `${what}, given at ${at.toFixed(1)}, is\n${clip(given)}\nand the model has\n${clip(wanted)}`,
        );
    }
    return this.answers.length;
  }
}
