import type { Core } from '../../core';
import type { LogAnswers } from '../../rerun/log-answers';
import type { AppStorage, RecentState } from '../app-port';
import type { SpanScan, StoredPage } from '../app-state';
import { appStorage, failOnDamage, readOwnWrites } from '../app-storage';
import { DELETED, type StateWrite } from '../results';

const compare = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** The stored state under the writes of the block that is being checked. Nothing of a block is stored before all of it agrees. */
export class DraftState {
  writes = new Map<string, string>();
  /** `writes` has all that the transactions below this index wrote. */
  executedTo = 0;
  readonly storage: AppStorage;
  readonly recent: RecentState;

  constructor(core: Core, chain: string, logs: LogAnswers) {
    const stored = appStorage(core, chain);
    // A chain may consume its own logs, from the block that was checked just before.
    const afterOwnWrites = <T>(read: () => Promise<T>): Promise<T> =>
      failOnDamage(core, readOwnWrites(core, chain, read));
    this.storage = {
      getMany: async (keys) => {
        const { writes } = this;
        return (await stored.getMany(keys)).map((json, at) => writes.get(keys[at] as string) ?? json);
      },
      scan: (scan) => scanUnder(this.writes, stored, scan),
      readLog: (ref, index) => afterOwnWrites(() => logs.readLog(ref, index)),
      searchDueLog: (search) => afterOwnWrites(() => logs.searchDueLog(search)),
    };
    this.recent = { ...this.storage, executedTo: () => this.executedTo, dueSetup: () => null };
  }

  /** A read that is on its way keeps the writes of the block before, which its view of the store may lack. */
  beginBlock(start: number): void {
    this.writes = new Map();
    this.executedTo = start;
  }

  apply(writes: Iterable<StateWrite>): void {
    for (const [key, json] of writes) this.writes.set(key, json);
  }
}

export async function scanUnder(
  writes: ReadonlyMap<string, string>,
  stored: Pick<AppStorage, 'scan'>,
  scan: SpanScan,
): Promise<StoredPage> {
  const { limit, reverse } = scan;
  for (let { start, end } = scan; ;) {
    const page = await stored.scan({ start, end, limit, reverse });
    const last = page.more ? page.entries.at(-1)?.[0] : undefined;
    // What this page has gone through.
    const read =
      last === undefined ? { start, end } : reverse ? { start: last, end } : { start, end: `${last}\0` };
    const shared = sharedPrefix(read.start, read.end);
    const own = [...writes].filter(
      ([key]) => key.startsWith(shared) && compare(key, read.start) >= 0 && compare(key, read.end) < 0,
    );
    if (own.length === 0) return page;
    const entries = [...new Map([...page.entries, ...own])]
      .filter(([, json]) => json !== DELETED)
      .map((entry) => ({ entry, bytes: Buffer.from(entry[0]) }))
      .sort((a, b) => (reverse ? -1 : 1) * Buffer.compare(a.bytes, b.bytes))
      .map(({ entry }) => entry);
    if (entries.length > 0 || !page.more)
      return { entries: entries.slice(0, limit), more: page.more || entries.length > limit };
    if (reverse) end = read.start;
    else start = read.end;
  }
}

/** Every key between two others begins with this, which is much quicker to test than their order. */
function sharedPrefix(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return a.slice(0, length);
}
