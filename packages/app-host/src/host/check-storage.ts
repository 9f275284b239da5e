import { parseWrites } from '@pawl/actors';
import type { AppIdentity, AppPort, AppStorage, BlockContext, RecentState, Setup } from '@pawl/actors';
import { isEmpty, splitAtPage, withWrites } from '../state/key-order';

/** The writes of a hook that is due. Without one, it forgets what it has kept. */
export interface RunSetup {
  (due: { readonly setup: Setup; readonly block: BlockContext }): Promise<Map<string, string>>;
  forget(): void;
}

/** Runs a setup hook once for as long as the state stays the same. If it fails, the next call tries it again. */
export function lastSetup(setUp: AppPort['setUp']): RunSetup {
  let last: { readonly start: number; readonly writes: Promise<Map<string, string>> } | null = null;
  const forget = (): void => void (last = null);
  const run = ({ setup, block }: Parameters<RunSetup>[0]): ReturnType<RunSetup> => {
    if (last?.start === setup.start && last) return last.writes;
    const writes = setUp(setup, block).then((bytes) => new Map(parseWrites(bytes)));
    writes.catch(forget);
    last = { start: setup.start, writes };
    return writes;
  };
  return Object.assign(run, { forget });
}

/** Neither `check`, a query nor a rehearsal may consume. */
export const NO_LOGS: Pick<AppStorage, 'readLog' | 'searchDueLog'> = {
  readLog: async () => 'not_yet',
  searchDueLog: async () => 'not_yet',
};

/**
 * The state that `check` and queries read. `genesis` and `migrate` take effect only with a transaction, and a `check`
 * that needs their writes would never let that first transaction in. So while one is due, it is run for the readers
 * alone, and its writes lie over the stored state.
 */
export function checkStorage(recent: RecentState, app: AppIdentity, runSetup: RunSetup): AppStorage {
  /** Reads, and gives the writes to lay over what was read. */
  async function read<T>(from: () => Promise<T>): Promise<[T, Map<string, string> | null]> {
    const due = recent.dueSetup(app);
    if (!due) return (runSetup.forget(), [await from(), null]);
    const [writes, stored] = [await runSetup(due), await from()];
    // If the hook has taken effect meanwhile, it may just have run on its own writes.
    return recent.dueSetup(app) ? [stored, writes] : read(from);
  }

  const storage: AppStorage = {
    ...NO_LOGS,
    async getMany(keys) {
      const [values, writes] = await read(() => recent.getMany(keys));
      return writes ? values.map((json, at) => writes.get(keys[at] as string) ?? json) : values;
    },
    async scan(scan) {
      const [page, writes] = await read(() => recent.scan(scan));
      if (!writes) return page;
      const { read: span, rest } = splitAtPage(scan, page);
      const entries = withWrites(page.entries, [writes], span, scan.reverse);
      if (entries.length === 0 && !isEmpty(rest)) return storage.scan({ ...scan, ...rest });
      return { entries: entries.slice(0, scan.limit), more: page.more || entries.length > scan.limit };
    },
  };
  return storage;
}
