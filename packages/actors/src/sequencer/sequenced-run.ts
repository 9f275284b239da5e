import {
  extendChainHash,
  HASH_BYTES,
  parseFrames,
  sliceFrames,
  ZERO_HASH,
  type Frames,
} from '@pawl/protocol';
import type { TxsSequenced } from './events';

/** Consecutive sequenced transactions, as those downstream of the sequencer read them. */
export class SequencedRun {
  private parsed: Frames | undefined;

  constructor(
    private readonly event: TxsSequenced,
    readonly start: number = event.start,
    readonly end: number = event.end,
  ) {}

  /** The part that lies between these indexes. */
  slice(start: number, end: number): SequencedRun {
    if (start <= this.start && end >= this.end) return this;
    return new SequencedRun(this.event, Math.max(start, this.start), Math.min(end, this.end));
  }

  get ids(): Uint8Array {
    return this.idsBetween(this.start, this.end);
  }

  get frames(): Frames {
    const { start, bodies } = this.event;
    return (this.parsed ??= sliceFrames(parseFrames(bodies), this.start - start, this.end - start));
  }

  /** The chain hash before the first of them. Computed, unless the event starts there too. */
  get fromChainHash(): string {
    return this.chainHashBelow(this.start);
  }

  /** The chain hash after the last of them. Computed, unless the event ends there too. */
  get chainHash(): string {
    return this.chainHashBelow(this.end);
  }

  private chainHashBelow(index: number): string {
    const { start, end, fromChainHash, chainHash } = this.event;
    return index === end ? chainHash : extendChainHash(fromChainHash, this.idsBetween(start, index));
  }

  private idsBetween(start: number, end: number): Uint8Array {
    const { ids, start: first } = this.event;
    return ids.subarray((start - first) * HASH_BYTES, (end - first) * HASH_BYTES);
  }
}

/** A consumer's view of a chain's durable order. The consumer keeps the cursor, so a dead one costs nothing. */
export interface SequencedTxs {
  /** How many transactions are durable. */
  size(): number;
  /** Those from `start` up to `end`, read a bounded piece at a time. */
  runs(start: number, end: number): AsyncIterable<SequencedRun>;
}

/** The chain hash of the transactions below `end`, which must all be durable. */
export async function chainHashAt(txs: SequencedTxs, end: number): Promise<string> {
  for await (const run of txs.runs(Math.max(0, end - 1), end)) return run.chainHash;
  return ZERO_HASH;
}
