import { dueSpan, parseQueueKey, QUEUE_PREFIX } from '@pawl/actors';
import type { Receipt } from '@pawl/protocol';
import type { MemoryChain } from './memory-chain';

/** Timers that set themselves for now would keep the clock still for ever. After this many, time moves on without them. */
const MAX_AT_ONE_TIME = 1000;

/** Moves the clock from one timer's time to the next, and fires each in a block of its own. */
export async function advance(chain: MemoryChain, ms: number): Promise<Receipt[]> {
  if (!Number.isSafeInteger(ms) || ms < 0)
    throw new RangeError('advance takes a whole number of milliseconds, 0 or more');
  const end = chain.nextBlock.timestamp + ms;
  const receipts: Receipt[] = [];
  let still = { since: chain.receipts.size, count: 0 };
  while (chain.runner.hooks.includes('onTimer')) {
    const [[first] = []] = (
      await chain.storage.scan({ ...dueSpan(QUEUE_PREFIX, end), limit: 1, reverse: false })
    ).entries;
    if (first === undefined) break;
    const timer = parseQueueKey(first);
    const isStuck = timer.setting >= still.since && ++still.count > MAX_AT_ONE_TIME;
    const { timestamp } = chain.nextBlock;
    if (isStuck && timestamp === end) break;
    chain.time = isStuck ? end : Math.max(timestamp, timer.at);
    if (chain.time > timestamp) still = { since: chain.receipts.size, count: 0 };
    receipts.push(await chain.claim({ kind: 'timer', ...timer }));
  }
  chain.time = end;
  return receipts;
}
