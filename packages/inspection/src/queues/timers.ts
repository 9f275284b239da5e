import { blockProducer, parseQueueKey, progressOf, QUEUE_PREFIX, readStatePage } from '@pawl/actors';
import { readStateValues, TIMER_PREFIX, type StoredTimer } from '@pawl/actors';
import { isCount, type TimerPage, type TimerRow } from '@pawl/protocol';
import type { ChainAt } from '../reading';
import { inlineValue } from '../state/keys';
import { obstacleTo } from './obstacles';

const PAGE_TIMERS = 25;

export async function readTimers(at: ChainAt, from = ''): Promise<TimerPage> {
  const { node, view, chain } = at;
  const range = { prefix: QUEUE_PREFIX, after: null, from, limit: PAGE_TIMERS + 1, reverse: false };
  const keys = (await readStatePage(view, chain, range)).entries.map(([key]) => key);
  // Until a chain has system transactions, its app may write anything under these keys.
  const queued = keys
    .slice(0, PAGE_TIMERS)
    .map(parseQueueKey)
    .filter((timer) => isCount(timer.at) && isCount(timer.setting))
    .map((timer) => ({ ...timer, record: TIMER_PREFIX + timer.key }));
  const records = await readStateValues(
    view,
    chain,
    queued.map(({ record }) => record),
  );
  const timers = queued.map((timer, i): TimerRow => ({
    ...timer,
    data: (inlineValue(records[i] as string) as Partial<StoredTimer> | null)?.data,
  }));
  const now = node.clock.now();
  const [first] = timers;
  const obstacle = first ? (obstacleTo(at, 'timers') ?? (first.at <= now ? whyLate(at, first) : null)) : null;
  return { now, timers, next: keys[PAGE_TIMERS] ?? null, obstacle };
}

function whyLate({ states, chain }: ChainAt, timer: TimerRow): string | null {
  const { pending } = states.of(blockProducer, chain);
  if (pending && pending.timestamp < timer.at)
    return `Block ${pending.number} opened before the timer's time, so the timer waits for that block to be sealed.`;
  const { sequenced, executed } = progressOf(states, chain);
  if (executed === sequenced) return null;
  return `Timers fire in rounds, each once the last has executed. The next to execute is transaction ${executed}.`;
}
