import { parseWrites } from '@pawl/actors';
import type { AppIdentity, AppPort, AppStorage, RecentState, StateStorage } from '@pawl/actors';
import { isEmpty, splitAtPage, withWrites } from '../state/key-order';

/** Reads, and gives the writes to lay over what was read. */
type Overlay = <T>(from: () => Promise<T>) => Promise<[T, Map<string, string> | null]>;

/** Neither `check`, a query nor a rehearsal may consume. */
export const NO_LOGS: Pick<AppStorage, 'readLog' | 'searchDueLog'> = {
  readLog: async () => 'not_yet',
  searchDueLog: async () => 'not_yet',
};

/**
 * The state that `check` reads. `genesis` and `migrate` take effect only with a transaction, and a `check` that
 * needs their writes would never let that first transaction in. So while one is due, it is run for `check` alone,
 * and its writes lie over the stored state.
 */
export function checkStorage(recent: RecentState, app: AppIdentity, setUp: AppPort['setUp']): AppStorage {
  let setupWrites: Promise<Map<string, string>> | null = null;

  const read: Overlay = async (from) => {
    const due = recent.dueSetup(app);
    if (!due) return [await from(), (setupWrites = null)];
    // If the hook fails, so does the read, and the next one tries the hook again.
    setupWrites ??= setUp(due.setup, due.block).then(
      (bytes) => new Map(parseWrites(bytes)),
      (error: unknown) => {
        setupWrites = null;
        throw error;
      },
    );
    const [writes, stored] = [await setupWrites, await from()];
    // If the hook has taken effect meanwhile, it may just have run on its own writes.
    return recent.dueSetup(app) ? [stored, writes] : read(from);
  };
  return overlaid(recent, read);
}

export function overlaid(stored: StateStorage, read: Overlay): AppStorage {
  const storage: AppStorage = {
    ...NO_LOGS,
    async getMany(keys) {
      const [values, writes] = await read(() => stored.getMany(keys));
      return writes ? values.map((json, at) => writes.get(keys[at] as string) ?? json) : values;
    },
    async scan(scan) {
      const [page, writes] = await read(() => stored.scan(scan));
      if (!writes) return page;
      const { read: span, rest } = splitAtPage(scan, page);
      const entries = withWrites(page.entries, [writes], span, scan.reverse);
      if (entries.length === 0 && !isEmpty(rest)) return storage.scan({ ...scan, ...rest });
      return { entries: entries.slice(0, scan.limit), more: page.more || entries.length > scan.limit };
    },
  };
  return storage;
}
