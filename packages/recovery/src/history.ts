import { CATALOG, chainsAmong, eventTypes } from '@pawl/actors';
import { Journal, openDirectory, type ObjectStore, type View } from '@pawl/journal';
import { ConfigError } from '@pawl/protocol';
import { Catalog, statesAt, type JournalEvent } from '@pawl/runtime';
import { summarize, type CheckReport } from './check';

export interface EventFilter {
  readonly chain?: string;
  readonly actor?: string;
  readonly type?: string;
  /** The first offset and the last. */
  readonly from?: number;
  readonly until?: number;
}

/** The events that pass a filter, in order, wherever they are kept. */
export async function* scanEvents(
  view: View,
  catalog: Catalog,
  filter: EventFilter,
): AsyncGenerator<JournalEvent, void> {
  const { chain, actor, type, from = 1, until = Infinity } = filter;
  const after = Math.max(0, from - 1);
  for await (const record of chain === undefined ? view.scanAll(after) : view.scanStream(chain, after)) {
    if (record.offset > until) return;
    const entry = catalog.decode(record);
    if ((actor ?? entry.actor) === entry.actor && (type ?? entry.event.type) === entry.event.type)
      yield entry;
    if (record.offset === until) return;
  }
}

/** Hands over a stopped directory's events, one at a time. It needs no snapshot or projection. */
export function readEvents(
  data: string,
  filter: EventFilter,
  use: (entry: JournalEvent) => Promise<void>,
  objectStore?: ObjectStore | null,
): Promise<void> {
  return withView(data, objectStore, async (view) => {
    requireOneOf('chain', filter.chain, [...view.streams.keys()]);
    requireOneOf('actor', filter.actor, Object.keys(eventTypes()));
    requireOneOf('event type', filter.type, Object.values(eventTypes()).flat());
    for await (const entry of scanEvents(view, CATALOG, filter)) await use(entry);
  });
}

/** Every actor's state in a stopped directory just after an offset, by the actor's address. */
export function readStates(
  data: string,
  offset: number,
  objectStore?: ObjectStore | null,
): Promise<{ chains: CheckReport['chains']; actors: Record<string, unknown> }> {
  return withView(data, objectStore, async (view) => {
    if (offset > view.offset)
      throw new ConfigError(`The journal ends at offset ${view.offset}, before ${offset}`);
    const states = await statesAt(view, CATALOG, offset);
    const summaries = Array.from(
      chainsAmong(view.streams),
      async (name) => [name, await summarize(view, states, name, [])] as const,
    );
    return {
      chains: Object.fromEntries(await Promise.all(summaries)),
      actors: Object.fromEntries([...states.byAddress].sort(([a], [b]) => (a < b ? -1 : 1))),
    };
  });
}

async function withView<T>(
  data: string,
  objectStore: ObjectStore | null | undefined,
  use: (view: View) => Promise<T>,
): Promise<T> {
  const storage = await openDirectory(data, 'read');
  try {
    return await (await Journal.open({ ...storage, objectStore })).read(use);
  } finally {
    await storage.close();
  }
}

function requireOneOf(what: string, name: string | undefined, known: readonly string[]): void {
  if (name !== undefined && !known.includes(name))
    throw new ConfigError(`There is no ${what} ${JSON.stringify(name)}. There are: ${known.join(', ')}.`);
}
