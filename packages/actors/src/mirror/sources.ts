import { printable, type Verifier } from '@pawl/protocol';
import { DamageError, rootMessage } from '@pawl/runtime';
import { quote } from './misbehaviour';
import type { SourcePort } from './ports';
import { SourceApi, type SignedTree } from './source';

/** A source that has failed is asked only as a last resort for a while, so that one which hangs takes a small share of the time. */
const DISTRUST = { afterQuickMs: 5000, timesWasted: 60 };
const QUICK_MS = 1000;
/** A correct answer that took longer shows in status. */
const REPORTED_MS = 5000;

/** A source may serve one part of a chain well, and withhold another. */
export type Topic = 'heads' | 'txs' | 'blocks' | 'config' | 'entries';

/** `doubtful`: only a source that has failed at this has more, or a slow one that a quicker one may catch up with. */
export type Readiness = 'ready' | 'doubtful' | 'idle';

interface Failure {
  readonly message: string;
  readonly at: number;
  readonly forgivenAt: number;
}

/** What is known of one source. */
export class Source {
  /** How many batches and blocks it has, by their signed headers. */
  batches = 0;
  blocks = 0;
  blockLog: SignedTree | null = null;
  /** Its newest checkpoints that have a quorum. They are asked for only on a chain with `witnesses`. */
  witnessedTxs: SignedTree | null = null;
  witnessedBlocks: SignedTree | null = null;
  /** By its own word. Null until it has been asked. */
  isMirror: boolean | null = null;
  readonly failures = new Map<Topic, Failure>();
  /** The milliseconds that each item of its last answer took. */
  readonly costs = new Map<Topic, number>();
  /** The milliseconds of each last answer that was correct, and not quick. */
  readonly slow = new Map<Topic, number>();

  constructor(
    readonly url: string,
    readonly api: SourceApi,
  ) {}

  get trouble(): string | null {
    const troubles = new Set([...this.failures.values()].map(({ message }) => message));
    const slowest = Math.max(0, ...this.slow.values());
    if (slowest >= REPORTED_MS) troubles.add(`it took ${Math.round(slowest / 1000)} s to answer`);
    return [...troubles].join('; ') || null;
  }
}

export interface SourcesPorts {
  monotonic(): number;
  /** Whether the error is the operator's fault. */
  convicts(error: unknown): boolean;
  onTrouble(source: Source, trouble: string): void;
}

/** Chooses whom to ask. A source that fails or lies costs the mirror one bounded answer, and is then asked last. */
export class Sources {
  readonly all: readonly Source[];

  constructor(
    sources: readonly SourcePort[],
    key: Verifier,
    private readonly ports: SourcesPorts,
  ) {
    this.all = sources.map((port) => new Source(port.url, new SourceApi(port, key)));
  }

  readiness(topic: Topic, has: (source: Source) => boolean): Readiness {
    const source = this.best(topic, has);
    if (!source) return 'idle';
    const mayCatchUp = (other: Source): boolean =>
      !has(other) && !other.slow.has(topic) && other.failures.size === 0;
    const isOutpaced = source.slow.has(topic) && this.all.some(mayCatchUp);
    return this.isSound(source, topic) && !isOutpaced ? 'ready' : 'doubtful';
  }

  /** Runs `work` on the best source that has what is wanted. Null if there is none, or if that one fails. */
  async use<T>(
    topic: Topic,
    has: (source: Source) => boolean,
    work: (source: Source) => Promise<T>,
    itemsIn: (answer: T) => number = () => 1,
  ): Promise<T | null> {
    const source = this.best(topic, has);
    return source ? this.ask(source, topic, work, itemsIn) : null;
  }

  /** Whatever `work` throws is the source's fault, unless it convicts the operator or this node's own store. */
  async ask<T>(
    source: Source,
    topic: Topic,
    work: (source: Source) => Promise<T>,
    itemsIn: (answer: T) => number = () => 1,
  ): Promise<T | null> {
    const began = this.ports.monotonic();
    try {
      const answer = await work(source);
      source.failures.delete(topic);
      const tookMs = this.ports.monotonic() - began;
      source.costs.set(topic, tookMs / Math.max(1, itemsIn(answer)));
      if (tookMs < QUICK_MS) source.slow.delete(topic);
      else source.slow.set(topic, tookMs);
      return answer;
    } catch (error) {
      if (this.ports.convicts(error) || error instanceof DamageError) throw error;
      const [message, at] = [printable(quote(rootMessage(error))), this.ports.monotonic()];
      if (source.failures.size === 0) this.ports.onTrouble(source, message);
      const distrustMs = at - began < QUICK_MS ? DISTRUST.afterQuickMs : DISTRUST.timesWasted * (at - began);
      source.failures.set(topic, { message, at, forgivenAt: at + distrustMs });
      source.costs.delete(topic);
      source.slow.delete(topic);
      return null;
    }
  }

  /** Where a submit should go: to a source that answers and sequences, if one is known. */
  get submitUrl(): string {
    const answering = this.all.filter(({ isMirror }) => isMirror !== null);
    return ((answering.find(({ isMirror }) => !isMirror) ?? this.all[0]) as Source).url;
  }

  private best(topic: Topic, has: (source: Source) => boolean): Source | undefined {
    const able = this.all.filter(has);
    const sound = able.filter((source) => this.isSound(source, topic));
    const rank = (source: Source): number =>
      (sound.length > 0 ? source.costs.get(topic) : source.failures.get(topic)?.at) ?? 0;
    return (sound.length > 0 ? sound : able).toSorted((a, b) => rank(a) - rank(b))[0];
  }

  private isSound({ failures }: Source, topic: Topic): boolean {
    return this.ports.monotonic() > (failures.get(topic)?.forgivenAt ?? -Infinity);
  }
}
