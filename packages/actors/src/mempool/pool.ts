import { allocate, frameBody, frameCount, HASH_BYTES, toFrames } from '@pawl/protocol';
import type { Frames, Placement, Refusal } from '@pawl/protocol';
import { HeldTxs, type PooledTx } from './held';
import { SequencedNonces } from './nonces';
import { arrange, NO_TICKET } from './order';
import { Windows, type Arrival, type Window } from './windows';

export interface PoolSettings {
  readonly windowMs: number;
  readonly holdMs: number;
  readonly maxHeld: number;
}

export const HELD: Refusal = {
  code: 'held',
  detail: 'the transaction waits for a lower nonce of its sender',
};
const NO_ROOM: Refusal = {
  code: 'not_yet',
  detail: 'the nonce leaves a gap, and the mempool has no room to hold it. Send the lower nonces first',
};
const CATCHING_UP: Refusal = {
  code: 'unavailable',
  detail: 'the mempool has just started, and knows no nonces until the transactions before it have executed',
};

/** A transaction of a request, or else one that was held. */
interface Item extends PooledTx {
  readonly asked?: { readonly answer: Placement; readonly position: number };
}

/** What goes to the sequencer together. Refused transactions go too, since a known id must still get its index. */
export interface Release {
  readonly frames: Frames;
  readonly refusals: ReadonlyMap<number, Refusal>;
  /** Answers the requests in it. */
  settle(outcome: Placement | Error): void;
}

/** All that waits in one chain's mempool. A release must be settled before the next is taken. */
export class Pool {
  readonly windows: Windows;
  readonly held: HeldTxs;
  readonly nonces = new SequencedNonces();
  private arrivals = 0;
  /** The pool knows the nonces of the transactions from this index on. Null after a failed release. */
  private knownFrom: number | null;

  /** `size` gives the number of the chain's transactions, those on their way to the disk included. */
  constructor(
    settings: PoolSettings,
    private readonly size: () => number,
  ) {
    this.knownFrom = size();
    this.windows = new Windows(settings.windowMs);
    this.held = new HeldTxs(settings);
  }

  /** When there is next something to release or to drop. */
  get nextDeadline(): number {
    return Math.min(this.windows.nextCloseAt, this.held.nextDropAt);
  }

  release(now: number): Release {
    this.knownFrom ??= this.size();
    const refused = new Map<Item, Refusal>();
    const fresh: Item[] = [];
    const answers = this.windows
      .takeClosed(now)
      .flatMap((window) => window.arrivals.map((arrival) => this.unpack(arrival, window, fresh, refused)));
    const senders = new Set(fresh.flatMap(({ turn }) => turn?.sender ?? []));
    const candidates: Item[] = [...senders].flatMap((sender) => [...this.held.of(sender)]).concat(fresh);
    const { ready, early, conflicting } = arrange(candidates, (sender, own) =>
      this.nonces.expected(sender, own),
    );

    for (const [item, detail] of conflicting) {
      if (item.asked) refused.set(item, { code: 'conflict', detail });
      else this.held.remove(item.id);
    }
    for (const item of early) if (item.asked) refused.set(item, this.held.hold(item, now) ? HELD : NO_ROOM);
    const items = ready.concat([...refused.keys()]);
    return {
      frames: toFrames(items.map(({ body }) => body)),
      refusals: new Map([...refused.values()].map((refusal, at) => [ready.length + at, refusal])),
      settle: (outcome) => {
        // A release that failed may have been sequenced all the same.
        if (outcome instanceof Error) this.knownFrom = null;
        else items.forEach((item, at) => this.place(item, outcome, at));
        for (const { reply, answer } of answers) reply(outcome instanceof Error ? outcome : answer);
      },
    };
  }

  /** Sorts a request's transactions into `fresh` and `refused`, and begins its answer with those that are known. */
  private unpack(
    { request, reply }: Arrival,
    window: Window,
    fresh: Item[],
    refused: Map<Item, Refusal>,
  ): Pick<Arrival, 'reply'> & { readonly answer: Placement } {
    const { frames, ids, known, refusals, tickets, checkedAt } = request;
    const count = frameCount(frames);
    const answer = { ids, indexes: new Float64Array(count), duplicates: allocate(count), errors: new Map() };
    const idsText = idKey(ids);
    // The whole request waits, since a client sends again only what had no new transaction placed.
    const isTooSoon = checkedAt < (this.knownFrom ?? 0) && [...tickets.values()].some(({ turn }) => turn);
    for (let position = 0; position < count; position++) {
      const index = known.get(position);
      if (index !== undefined) {
        answer.indexes[position] = index;
        answer.duplicates[position] = 1;
        continue;
      }
      const { priority, turn } = tickets.get(position) ?? NO_TICKET;
      const item: Item = {
        id: idsText.slice(position * HASH_BYTES, (position + 1) * HASH_BYTES),
        priority,
        turn,
        window: window.number,
        arrival: this.arrivals++,
        checkedAt,
        body: frameBody(frames, position),
        asked: { answer, position },
      };
      const refusal = refusals.get(position) ?? (isTooSoon ? CATCHING_UP : null);
      if (refusal) refused.set(item, refusal);
      else fresh.push(item);
    }
    return { reply, answer };
  }

  /** A held transaction that was refused along with the one before it stays in the pool. */
  private place({ id, turn, asked }: Item, { indexes, duplicates, errors }: Placement, at: number): void {
    const refusal = errors.get(at);
    if (refusal) return void asked?.answer.errors.set(asked.position, refusal);
    const [index = 0, duplicate = 0] = [indexes[at], duplicates[at]];
    if (turn && !duplicate) this.nonces.note(turn, index);
    this.held.remove(id);
    if (!asked) return;
    asked.answer.indexes[asked.position] = index;
    asked.answer.duplicates[asked.position] = duplicate;
  }
}

/** Ids as the shortest text, for the keys of a map. */
export function idKey(ids: Uint8Array): string {
  return Buffer.from(ids.buffer, ids.byteOffset, ids.length).toString('latin1');
}
