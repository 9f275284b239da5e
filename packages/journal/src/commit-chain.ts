import { pack, readNumber, Space, under } from './keys';
import type { Reader, Write } from './store';

const NOTHING = new Uint8Array(0);
const link = (commit: number): Buffer => pack(Space.commits, commit);

/**
 * Shows when commits are missing from the middle of a store. RocksDB opens without a word if an older log is
 * gone, or a shortened MANIFEST forgets a table. So each commit puts its own link and deletes the one before,
 * and the first also puts link 0: a whole store has exactly that and one more.
 */
export class CommitChain {
  private constructor(private last: number) {}

  /** Null if the chain is broken. */
  static async read(reader: Reader): Promise<CommitChain | null> {
    const links: number[] = [];
    for await (const { key } of reader.scan(under(Space.commits), { limit: 3 })) links.push(readNumber(key));
    const whole = links.length === 0 || (links.length === 2 && links[0] === 0);
    return whole ? new CommitChain(links[1] ?? 0) : null;
  }

  /** What the next commit must hold. */
  extend(): Write[] {
    const key = link(this.last);
    return [
      this.last === 0 ? { kind: 'put', key, value: NOTHING } : { kind: 'delete', key },
      { kind: 'put', key: link(++this.last), value: NOTHING },
    ];
  }
}
