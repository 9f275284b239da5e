import { defineActor, type ChainHost } from '../definition';
import { copying } from '../mirror/copying';
import { TxsSequenced } from '../sequencer/events';
import type { Identity } from '../sequencer/identity';
import { READER_REST_MS } from '../sequencer/run-reader';
import { span } from '../summary';
import { auditSignature, auditTree } from './audit';
import { copyBatches } from './copy';
import { batchMakerMachine, type BatchMakerPorts } from './machine';
import { batchedTo, batchMaker } from './model';
import { pacing } from './pacing';
import { batchQueries } from './queries';

const DRAIN_TIMEOUT_MS = 5000;

interface Needs extends ChainHost<{ readonly batch: Pick<BatchMakerPorts, 'maxTxs' | 'maxDelayMs'> }> {
  readonly identity: Identity;
}

export const batchMakerActor = defineActor({
  model: batchMaker,
  machine: batchMakerMachine,
  scope: 'sequenced chain',
  wakeOn: [{ label: 'sequenced', events: [TxsSequenced], nudge: { type: 'sequenced' } }],
  cursor: batchedTo,

  start(host: Needs, spawn) {
    const { chain, identity, signer, log, clock, runs, turns, watcher } = host;
    const { batch } = host.settings;
    const txs = runs.of(chain);
    const actor = spawn({
      ports: {
        ...batch,
        origin: identity.origin,
        signer,
        txs,
        now: () => clock.now(),
        pace: pacing(host),
        turns: turns.line(),
      },
      lag: () => txs.size() - batchedTo(log.durable, chain),
      restMs: Math.min(READER_REST_MS, batch.maxDelayMs),
    });

    // A nudge replaces one that still waits, so each asks for the most that any has.
    let flushTo = 0;
    const flush = (end: number): void =>
      actor.nudge({ type: 'flush', end: (flushTo = Math.max(flushTo, end)) });
    return {
      flush,
      drain() {
        const end = txs.size();
        flush(end);
        // With a limit, so that a failed actor does not keep a stopping node from closing cleanly.
        return watcher.until(chain, (states) => batchedTo(states, chain) >= end, {
          timeoutMs: DRAIN_TIMEOUT_MS,
        });
      },
    };
  },

  mirror: copying('batch-maker', copyBatches),
  queries: batchQueries,
  summarize: (event) =>
    event.type === 'BatchSigned' ? `batch ${event.batch.number} · ${span(event.batch)}` : undefined,
  audit: {
    event: (event, chain) => event.type === 'BatchSigned' && auditSignature(event, chain),
    contents: (event, chain) => (event.type === 'BatchSigned' ? auditTree(event, chain) : null),
  },
});
