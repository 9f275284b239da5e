import {
  allocate,
  HASH_BYTES,
  hashCount,
  type Placement,
  type PoolReport,
  type Refusal,
} from '@pawl/protocol';
import { defineActor, type ChainHost } from '../definition';
import { ingestActor } from '../ingest/actor';
import { ingest } from '../ingest/model';
import { sequencer } from '../sequencer/model';
import { mempoolMachine } from './machine';
import { mempool } from './model';
import { HELD, idKey, type Pool, type PoolSettings } from './pool';
import { reportOn, type HeldQuery } from './report';
import type { CheckedRequest } from './windows';

const DROPPED: Refusal = {
  code: 'not_yet',
  detail:
    "the transaction was dropped, since its sender's lower nonces did not come within mempool.holdMs. It can be sent again",
};

export interface MempoolHandle {
  /** Resolves once each transaction of the request is durable, held or refused. */
  add(request: CheckedRequest): Promise<Placement>;
  readonly commands: {
    /** What has become of these packed ids, which were held: each has an index, is held still, or was dropped. */
    findHeld(ids: Uint8Array): Promise<Placement>;
    /** Resolves once this id is held no more, or the signal aborts. */
    whileHeld(id: Uint8Array, signal?: AbortSignal): Promise<void>;
  };
  /** Null if the chain has no mempool. */
  report(query: HeldQuery): PoolReport | null;
  drain(): void;
}

export const mempoolActor = defineActor({
  model: mempool,
  machine: mempoolMachine,
  scope: 'sequenced chain',
  askedBy: [{ sender: ingest, label: 'add' }],

  start(host: ChainHost<{ readonly mempool: PoolSettings | null }>, spawn): MempoolHandle {
    const { chain, settings, log, clock, ids, peer } = host;
    let pool: Pool | undefined;
    const dropHeld = (): void => pool?.held.dropDue(Infinity);
    const actor =
      settings.mempool &&
      spawn({
        ports: {
          settings: settings.mempool,
          size: () => log.latest.of(sequencer, chain).size,
          now: () => clock.monotonic(),
          sequence: ({ frames, refusals }) => peer(ingestActor, chain).placeOrdered(frames, refusals),
          onPool: (next) => (dropHeld(), (pool = next)),
        },
        lag: () => pool?.held.size ?? 0,
      });

    async function findHeld(packed: Uint8Array): Promise<Placement> {
      const count = hashCount(packed);
      const idAt = (at: number): string => idKey(packed.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES));
      // A transaction leaves the pool only once it has its index, so one that is in neither place was dropped.
      const isHeld = Array.from({ length: count }, (_, at) => pool?.held.has(idAt(at)));
      const found = await ids.of(chain).find(packed);
      const errors = new Map<number, Refusal>();
      found.forEach((index, at) => index ?? errors.set(at, isHeld[at] ? HELD : DROPPED));
      return { ids: packed, indexes: Float64Array.from(found, Number), duplicates: allocate(count), errors };
    }

    return {
      async add(request) {
        // The request still holds its room in ingest's mailbox.
        const outcome = await actor?.ask<Placement | Error>((reply) => ({ type: 'add', request, reply }), {
          control: true,
        });
        if (!outcome || outcome instanceof Error) throw outcome ?? new Error(`"${chain}" has no mempool`);
        return outcome;
      },
      commands: {
        findHeld,
        whileHeld: async (id, signal) => pool?.held.whileHeld(idKey(id), signal),
      },
      report: (query) =>
        pool && settings.mempool
          ? { ...settings.mempool, ...reportOn(pool, clock.monotonic(), query) }
          : null,
      drain: dropHeld,
    };
  },
});
