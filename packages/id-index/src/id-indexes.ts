import { randomInt } from 'node:crypto';
import type { Journal } from '@pawl/journal';
import { IdIndex } from './id-index';
import type { Salt } from './id-table';
import type { IdSource } from './source';

/** For a simulator, which has too few ids to fill a usual span, or to meet a filter's false match. */
export interface IdIndexSettings {
  /** These two are for an index that does not exist yet. */
  readonly spanBits?: number;
  readonly salt?: Salt;
  /** The share of ids that are suspects whatever the filters say. */
  readonly falseMatches?: number;
}

/** Larger spans are merged less often, but each is stored in one commit, whose memory RocksDB's threads keep. */
const SPAN_BITS = 17;
const odd = (): number => randomInt(2 ** 32) | 1;

/** The id index of each sequenced chain, on a node that leads or follows. */
export class IdIndexes {
  private readonly byChain = new Map<string, IdIndex>();

  private constructor(
    private readonly journal: Journal,
    private readonly source: IdSource,
    private readonly blank: { readonly salt: Salt; readonly spanBits: number },
    private readonly falseMatches: number,
  ) {}

  static async open(
    journal: Journal,
    source: IdSource,
    chains: readonly string[],
    { spanBits = SPAN_BITS, salt = [odd(), odd(), odd(), odd()], falseMatches = 0 }: IdIndexSettings = {},
  ): Promise<IdIndexes> {
    const opened = new IdIndexes(journal, source, { salt, spanBits }, falseMatches);
    try {
      for (const chain of chains) await opened.addChain(chain);
    } catch (error) {
      await opened.stop();
      throw error;
    }
    return opened;
  }

  /** No transaction of the chain may become durable until this resolves. */
  async addChain(chain: string): Promise<void> {
    const { journal, source, blank } = this;
    if (!this.has(chain))
      this.byChain.set(
        chain,
        await IdIndex.open(journal, source, chain, { ...blank, built: [] }, this.falseMatches),
      );
  }

  has(chain: string): boolean {
    return this.byChain.has(chain);
  }

  of(chain: string): Pick<IdIndex, 'add' | 'find' | 'findSuspects' | 'salt'> {
    const index = this.byChain.get(chain);
    if (!index) throw new Error(`"${chain}" has no id index`);
    return index;
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.byChain.values(), (index) => index.stop()));
  }
}
