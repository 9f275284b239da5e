import type { Clock, States, View } from '@pawl/runtime';
import { scanState, type KeySpan } from '../block-producer/app-state';
import { blockProducer } from '../block-producer/model';
import { nextBlock } from '../block-producer/open';
import type { ClaimRules, Findings } from '../system/ports';
import { spanUnder } from '../system/reserved';
import { QueueFront } from './front';
import { dueSpan, parseQueueKey, QUEUE_PREFIX } from './keys';

/** The clock may be set forward, so no wait is longer. */
const MAX_WAIT_MS = 1000;

export interface DuePorts {
  readonly chain: string;
  durable(): States;
  readonly clock: Pick<Clock, 'now' | 'monotonic'>;
}

/** Finds the timers that are due, in order. */
export class DueTimers implements ClaimRules {
  readonly request = 'fire';
  readonly hook = 'onTimer';
  readonly front = new QueueFront();
  /** The time of the first timer, as the last look left it. */
  private awaitedAt = 0;
  /** The same on the monotonic clock. */
  private lateFrom = Infinity;

  constructor(private readonly ports: DuePorts) {}

  /** How long ago the first timer should have fired. */
  get lateMs(): number {
    return Math.max(0, Math.round(this.ports.clock.monotonic() - this.lateFrom));
  }

  mayHaveWork(): boolean {
    const { at } = this.front;
    const { pending } = this.ports.durable().of(blockProducer, this.ports.chain);
    return at < this.awaitedAt || at <= (pending?.timestamp ?? this.ports.clock.now());
  }

  async look(view: View, states: States, limit: number): Promise<Findings> {
    const { chain, clock } = this.ports;
    const now = clock.now();
    // A timer never runs in a block that is older than its time, so it waits for an open block to close.
    const producer = states.of(blockProducer, chain);
    const { timestamp } = producer.pending ?? nextBlock(producer, now);
    const keysIn = async (span: KeySpan, count: number): Promise<string[]> =>
      (await scanState(view, chain, { ...span, limit: count, reverse: false })).entries.map(([key]) => key);

    const start = this.front.beginRead(states.offset);
    let due: string[] = [];
    if (start !== null) {
      const span = dueSpan(start, timestamp);
      due = await keysIn(span, limit);
      const later = { start: start > span.end ? start : span.end, end: spanUnder(QUEUE_PREFIX).end };
      this.front.endRead(due[0] ?? (await keysIn(later, 1))[0]);
    }
    const claims = due.map((key) => ({ kind: 'timer', ...parseQueueKey(key) }) as const);
    const waitMs = (this.awaitedAt = this.front.at) - now;
    this.lateFrom = clock.monotonic() + waitMs;
    if (waitMs === Infinity) return { claims };
    // If its time has come, it waits for the next block, which nudges the actor.
    return { claims, againInMs: waitMs > 0 ? Math.min(waitMs, MAX_WAIT_MS) : MAX_WAIT_MS };
  }
}
