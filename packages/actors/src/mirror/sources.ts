import { printable, type Verifier } from '@pawl/protocol';
import { DamageError, rootMessage } from '@pawl/runtime';
import { Misbehaviour, quote } from './misbehaviour';
import type { SourcePort } from './ports';
import { SourceApi, type SignedTree } from './source';

/** A source that failed quickly is asked again after this long. One that wasted more time is asked only as a last resort. */
const FORGIVEN_AFTER_MS = 5000;
const QUICK_MS = 1000;

/** A source may serve one part of a chain well, and withhold another. */
export type Topic = 'heads' | 'txs' | 'blocks' | 'config' | 'entries';

/** `doubtful`: only a source that has failed at this has more. */
export type Readiness = 'ready' | 'doubtful' | 'idle';

interface Failure {
  readonly message: string;
  readonly at: number;
  readonly wasQuick: boolean;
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

  constructor(
    readonly url: string,
    readonly api: SourceApi,
  ) {}

  get trouble(): string | null {
    return [...new Set([...this.failures.values()].map(({ message }) => message))].join('; ') || null;
  }
}

export interface SourcesPorts {
  monotonic(): number;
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
    return !source ? 'idle' : this.isSound(source, topic) ? 'ready' : 'doubtful';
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
      source.costs.set(topic, (this.ports.monotonic() - began) / Math.max(1, itemsIn(answer)));
      return answer;
    } catch (error) {
      if (error instanceof Misbehaviour || error instanceof DamageError) throw error;
      const [message, at] = [printable(quote(rootMessage(error))), this.ports.monotonic()];
      if (source.failures.size === 0) this.ports.onTrouble(source, message);
      source.failures.set(topic, { message, at, wasQuick: at - began < QUICK_MS });
      source.costs.delete(topic);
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
    const failure = failures.get(topic);
    return !failure || (failure.wasQuick && this.ports.monotonic() - failure.at > FORGIVEN_AFTER_MS);
  }
}
