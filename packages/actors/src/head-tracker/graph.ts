// Chains as the cross-head algorithm sees them. It knows nothing of storage, or of the kinds of chain.

export interface LogPlace {
  readonly chain: string;
  readonly block: number;
  readonly logIndex: number;
}

/** Why a message holds a cross head. */
export interface Flaw {
  readonly code:
    'waiting' | 'future' | 'unfetched' | 'unknown_chain' | 'conflict' | 'invalid' | 'expired' | 'cycle';
  readonly detail: string;
}

/** A message stands at a place of its own, and depends on the log at another. */
export interface Message extends LogPlace {
  /** Null if it names no log of a known chain, and then `check` finds a flaw. */
  readonly source: LogPlace | null;
  /** Null if the message is valid in itself, whatever its source depends on. */
  check(): Promise<Flaw | null>;
}

export interface DependentBlock {
  readonly number: number;
  /** Null on chains whose blocks never need each other. */
  readonly timestamp: number | null;
  /** In the order of the block. */
  readonly messages: readonly Message[];
}

/** The blocks that hold messages, from `from` up to, and without, `to`. The others cost nothing. */
export type Graph = (chain: string, from: number, to: number) => AsyncIterable<DependentBlock>;

/** A prefix of each chain, as the number of its last block. */
export class Cut extends Map<string, number> {
  of(chain: string): number {
    return this.get(chain) ?? -1;
  }

  contains({ chain, block }: LogPlace): boolean {
    return block <= this.of(chain);
  }
}

/** A message that keeps its block out of a cut. */
export interface Hold {
  readonly message: Message;
  readonly flaw: Flaw;
}
