import {
  batchMaker,
  batchMakerMachine,
  ingest,
  ingestMachine,
  sequencer,
  sequencerMachine,
} from '@pawl/actors';
import type { IngestPorts, SequencerMessage } from '@pawl/actors';
import { frameCount, type Frames, type Placement, type Refusal } from '@pawl/protocol';
import type { DurableActor } from '@pawl/runtime';
import type { ChainConfig } from '../config/types';
import type { WriterContext } from './context';
import type { Identity } from './identity';

/** What a transaction costs in memory on its way through, besides its body. */
export const TX_OVERHEAD_BYTES = 256;

/** Under a steady flow of small commits, waking each consumer for each would cost more than the commits. */
export const CONSUMER_REST_MS = 10;

const RETIRED: Refusal = { code: 'forbidden', detail: 'this chain is retired, and takes nothing new' };

/** The three actors that take a chain's transactions from a request to a signed batch. */
export interface Ordering {
  place(frames: Frames): Promise<Placement>;
  setPaused(paused: boolean): Promise<void>;
  /** Asks for everything below `end` to be batched now. */
  flush(end: number): void;
}

/** Resolves once the chain's origin and key are durable. Nothing may be signed before that. */
export async function startSequencer(
  { system, log, ids, watcher }: WriterContext,
  stream: string,
  identity: Identity,
): Promise<DurableActor<SequencerMessage>> {
  const actor = system.spawn({
    model: sequencer,
    machine: sequencerMachine,
    stream,
    ports: { identity, salt: ids.of(stream).salt },
    lag: () => log.latest.of(sequencer, stream).size - log.durable.of(sequencer, stream).size,
  });
  await watcher.until(stream, (states) => states.of(sequencer, stream).identity !== null);
  return actor;
}

export function startOrdering(
  { system, log, clock, signer, runs, config }: WriterContext,
  stream: string,
  chain: ChainConfig,
  identity: Identity,
  sequencerActor: DurableActor<SequencerMessage>,
  screening: Pick<IngestPorts, 'findSuspects' | 'lookUp' | 'check'>,
): Ordering {
  const txs = runs.of(stream);

  const ingestActor = system.spawn({
    model: ingest,
    machine: ingestMachine,
    stream,
    ports: {
      ...screening,
      maxTxBytes: chain.maxTxBytes,
      size: txs.size,
      sequence: (run) =>
        sequencerActor.ask((reply) => ({
          type: 'sequence',
          run: chain.retired ? { ...run, closed: RETIRED } : run,
          reply,
        })),
    },
    mailbox: { messages: config.limits.waitingRequests, bytes: config.limits.admittedBytes },
  });

  const batchMakerActor = system.spawn({
    model: batchMaker,
    machine: batchMakerMachine,
    stream,
    ports: {
      ...chain.batch,
      origin: identity.origin,
      signer,
      txs,
      now: () => clock.now(),
      settled: () => log.journal.settled(),
      nextTurn: () => new Promise<void>((resolve) => (clock.defer ?? queueMicrotask)(resolve)),
    },
    lag: () => txs.size() - log.durable.of(batchMaker, stream).frontier.size,
    wakeOn: { TxsSequenced: { type: 'sequenced' } },
    restMs: Math.min(CONSUMER_REST_MS, chain.batch.maxDelayMs),
  });

  // A nudge replaces one that still waits, so each asks for the most that any has.
  let flushTo = 0;
  return {
    async place(frames) {
      const bytes = frames.bytes.length + frameCount(frames) * TX_OVERHEAD_BYTES;
      for (;;) {
        const outcome = await ingestActor.ask<Placement | 'stale' | Error>(
          (reply) => ({ type: 'submit', frames, reply }),
          { bytes },
        );
        if (outcome instanceof Error) throw outcome;
        if (outcome !== 'stale') return outcome;
      }
    },
    async setPaused(paused) {
      await ingestActor.ask<null>((reply) => ({ type: paused ? 'pause' : 'resume', reply }), {
        control: true,
      });
    },
    flush: (end) => batchMakerActor.nudge({ type: 'flush', end: (flushTo = Math.max(flushTo, end)) }),
  };
}
