// What a chain's inbox has delivered and has yet to deliver, as the inspector shows it.
import { isCount, type InboxFilter, type InboxSource, type WaitingLog } from '@pawl/protocol';
import type { States, View } from '@pawl/runtime';
import { scanState } from '../block-producer/app-state';
import { scanLogs } from '../block-producer/projection';
import type { Core } from '../core';
import { scanEvmLogs } from '../head-tracker/projection';
import { lastConsumable } from '../queries/source-logs';
import { isFilter } from '../system/claims';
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
  const stored = new Map<string, Cursor[]>();
  for (const [key, json] of page.entries) {
    const [source, cursors] = [key.slice(INBOX_PREFIX.length), JSON.parse(json) as unknown];
    // A scan from a place that no log could have would pass for damage, and stop the node.
    if (view.streams.has(source) && Array.isArray(cursors) && cursors.every(isCursor))
      stored.set(source, cursors);
  }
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

/** An app may write under these keys until its chain has system transactions, and a mirror's operator at any time. */
function isCursor(value: unknown): value is Cursor {
  const fields = Object(value) as Readonly<Record<string, unknown>>;
  const { block, logIndex } = Object(fields.next) as Partial<Cursor['next']>;
  return isFilter(fields) && typeof fields.active === 'boolean' && isCount(block) && isCount(logIndex);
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
