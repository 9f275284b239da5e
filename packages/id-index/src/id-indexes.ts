import { randomInt } from 'node:crypto';
import type { Journal } from '@pawl/journal';
import { filterChain, type FindSuspects } from './chain-filter';
import { IdFilter } from './id-filter';
import { IdIndex } from './id-index';
import type { Salt } from './id-table';
import type { IdSource } from './source';

/** The first two are for an index that does not exist yet. A simulator makes everything small enough to fill. */
export interface IdIndexSettings {
  readonly spanBits?: number;
  readonly salt?: Salt;
  /** The size of the filter that spares new ids a look-up. All chains share it. */
  readonly filterBytes?: number;
}

const SPAN_BITS = 18;
const FILTER_BYTES = 24 * 1024 * 1024;
const odd = (): number => randomInt(2 ** 32) | 1;

/** The id index of each sequenced chain, on a node that leads or follows. */
export class IdIndexes {
  private readonly byChain = new Map<string, IdIndex>();
  private readonly stopping = new AbortController();
  private filter: IdFilter | undefined;

  private constructor(
    private readonly journal: Journal,
    private readonly source: IdSource,
    private readonly filterBytes: number,
    private readonly blank: { readonly salt: Salt; readonly spanBits: number },
  ) {}

  static async open(
    journal: Journal,
    source: IdSource,
    chains: readonly string[],
    {
      spanBits = SPAN_BITS,
      salt = [odd(), odd(), odd(), odd()],
      filterBytes = FILTER_BYTES,
    }: IdIndexSettings = {},
  ): Promise<IdIndexes> {
    const opened = new IdIndexes(journal, source, filterBytes, { salt, spanBits });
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
      this.byChain.set(chain, await IdIndex.open(journal, source, chain, { ...blank, built: [] }));
  }

  has(chain: string): boolean {
    return this.byChain.has(chain);
  }

  of(chain: string): Pick<IdIndex, 'add' | 'find' | 'mayHold' | 'salt'> {
    const index = this.byChain.get(chain);
    if (!index) throw new Error(`"${chain}" has no id index`);
    return index;
  }

  /** For a node that sequences, which alone needs the filter's memory. Call it once for each chain. */
  startFilter(chain: string): FindSuspects {
    this.filter ??= IdFilter.ofBytes(this.filterBytes);
    const { journal, source, filter, stopping } = this;
    const findSuspects = filterChain(journal, source, chain, filter, stopping.signal);
    const index = this.of(chain);
    // The shared filter fills up as chains grow. The index's own filters grow with it, and take longer to ask.
    return (ids) => index.mayHold(ids, findSuspects(ids));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(Array.from(this.byChain.values(), (index) => index.stop()));
  }
}
