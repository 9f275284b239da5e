import {
  batchMaker,
  batchMakerMachine,
  ingest,
  ingestMachine,
  sequencer,
  sequencerMachine,
} from '@pawl/actors';
import type { IngestPorts } from '@pawl/actors';
import { frameCount, type Frames, type Placement, type Refusal } from '@pawl/protocol';
import type { ChainConfig } from '../config/types';
import type { WriterContext } from './context';
import type { Identity } from './identity';

/** What a transaction costs in memory on its way through, besides its body. */
export const TX_OVERHEAD_BYTES = 256;

const RETIRED: Refusal = { code: 'forbidden', detail: 'this chain is retired, and takes nothing new' };

/** The three actors that take a chain's transactions from a request to a signed batch. */
export interface Ordering {
  place(frames: Frames): Promise<Placement>;
  setPaused(paused: boolean): Promise<void>;
  /** Asks for everything below `end` to be batched now. */
  flush(end: number): void;
}

export function startOrdering(
  { system, log, clock, signer, runs, ids, config }: WriterContext,
  stream: string,
  chain: ChainConfig,
  identity: Identity,
  screening: Pick<IngestPorts, 'mayBeKnown' | 'lookUp' | 'check'>,
): Ordering {
  const txs = runs.of(stream);

  const sequencerActor = system.spawn({
    model: sequencer,
    machine: sequencerMachine,
    stream,
    ports: { identity, salt: ids.of(stream).salt },
    lag: () => log.latest.of(sequencer, stream).size - txs.size(),
  });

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
    },
    lag: () => txs.size() - log.durable.of(batchMaker, stream).frontier.size,
    wakeOn: { TxsSequenced: { type: 'sequenced' } },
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
