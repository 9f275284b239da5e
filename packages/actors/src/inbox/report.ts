// What a chain's inbox has delivered and has yet to deliver, as the inspector shows it.
import type { InboxFilter, InboxSource, WaitingLog } from '@pawl/protocol';
import type { States, View } from '@pawl/runtime';
import { scanState } from '../block-producer/app-state';
import { scanLogs } from '../block-producer/projection';
import type { Core } from '../core';
import { scanEvmLogs } from '../head-tracker/projection';
import { lastConsumable } from '../queries/source-logs';
import { spanUnder } from '../system/reserved';
import { firstUnread, INBOX_PREFIX, isDue, type Cursor } from './cursors';

const MAX_LISTED = 20;
/** A little more than the inbox itself reads before it moves its cursors. */
const MAX_READ = 5000;

/** The chains that the config names, and those that the state has cursors for. */
export async function inboxSources(
  config: Core['config'],
  view: View,
  states: States,
  chain: string,
): Promise<InboxSource[]> {
  const entries = config.chains[chain]?.inbox ?? [];
  const page = await scanState(view, chain, { ...spanUnder(INBOX_PREFIX), limit: 10_000, reverse: false });
  // Until a chain has system transactions, its app may write anything under these keys.
  const stored = new Map(
    page.entries.flatMap(([key, json]) => {
      const cursors = JSON.parse(json) as unknown;
      return areCursors(cursors) ? [[key.slice(INBOX_PREFIX.length), cursors] as const] : [];
    }),
  );
  const sources: InboxSource[] = [];
  for (const source of new Set([...entries.map((entry) => entry.chain), ...stored.keys()])) {
    const cursors = stored.get(source);
    const lastFinal = lastConsumable(config, states, source);
    const unsubscribed = entries
      .filter((entry) => entry.chain === source)
      .map(({ address, topic, fromBlock }): InboxFilter => ({
        address,
        topic,
        fromBlock: fromBlock ?? 0,
        next: null,
        active: true,
      }));
    sources.push({
      chain: source,
      record: INBOX_PREFIX + source,
      filters: cursors ?? unsubscribed,
      lastFinal,
      ...(await findWaiting(config, view, source, cursors ?? [], lastFinal)),
    });
  }
  return sources;
}

function areCursors(value: unknown): value is Cursor[] {
  return Array.isArray(value) && value.every((each: Partial<Cursor> | null) => each?.next);
}

/** It reads past the last final block, to show a deposit that has been seen and cannot be delivered yet. */
async function findWaiting(
  config: Core['config'],
  view: View,
  source: string,
  cursors: readonly Cursor[],
  lastFinal: number,
): Promise<Pick<InboxSource, 'waiting' | 'mayHaveMore'>> {
  const from = firstUnread(cursors);
  const waiting: WaitingLog[] = [];
  const scan = Object.hasOwn(config.follow, source) ? scanEvmLogs : scanLogs;
  let read = 0;
  for await (const log of from ? scan(view, source, from, Number.MAX_SAFE_INTEGER) : []) {
    if (waiting.length === MAX_LISTED || read++ === MAX_READ) return { waiting, mayHaveMore: true };
    const { block, logIndex } = log;
    const topic = 'topic' in log ? log.topic : (log.topics[0] ?? null);
    if (isDue(cursors, log)) waiting.push({ block, logIndex, topic, isFinal: block <= lastFinal });
  }
  return { waiting, mayHaveMore: false };
}
