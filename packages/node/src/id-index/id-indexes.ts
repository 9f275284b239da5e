import { randomInt } from 'node:crypto';
import type { Salt, TxsSequenced } from '@pawl/actors';
import { PawlError } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import { IdIndex } from './id-index';

/** For an index that does not exist yet. A simulator fixes the salt, and makes spans small enough to fill. */
export interface IdIndexSettings {
  readonly spanBits?: number;
  readonly salt?: Salt;
}

const SPAN_BITS = 16;
const odd = (): number => randomInt(2 ** 32) | 1;

/** The id index of each sequenced chain, kept up with the journal whether this node leads or follows. */
export class IdIndexes {
  private constructor(private readonly byChain: ReadonlyMap<string, IdIndex>) {}

  static async open(
    log: EventLog,
    chains: readonly string[],
    settings: IdIndexSettings = {},
  ): Promise<IdIndexes> {
    const { spanBits = SPAN_BITS, salt = [odd(), odd(), odd(), odd()] } = settings;
    const indexes = new Map<string, IdIndex>();
    const opened = new IdIndexes(indexes);
    try {
      for (const chain of chains)
        indexes.set(chain, await IdIndex.open(log, chain, { salt, spanBits, built: [] }));
    } catch (error) {
      await opened.stop();
      throw error;
    }
    log.subscribe(({ stream, event }) => {
      if (event.type === 'TxsSequenced') indexes.get(stream)?.add((event as TxsSequenced).ids);
    });
    return opened;
  }

  of(chain: string): IdIndex {
    const index = this.byChain.get(chain);
    if (!index) throw new PawlError('not_found', `"${chain}" is followed, and has no transactions here`);
    return index;
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.byChain.values(), (index) => index.stop()));
  }
}
