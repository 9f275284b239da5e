import { configHash, PawlError, type BlockConfig } from '@pawl/protocol';
import { defineActor, type ChainHost, type Running, type Spawn } from '../definition';
import { copying } from '../mirror/copying';
import { TxsSequenced } from '../sequencer/events';
import type { Identity } from '../sequencer/identity';
import { READER_REST_MS } from '../sequencer/run-reader';
import { span } from '../summary';
import { activating } from '../system/activating';
import { needsSystemTxs, type AppPort } from './app-port';
import { auditBlockEvent, auditContents } from './audit';
import { copyBlocks } from './copy';
import { isOpening, type AppIdentity } from './events';
import { hashingAhead } from './hash-ahead';
import { blockProducerMachine } from './machine';
import { blockProducer, executedTo } from './model';
import { blockEnds, blockQueries, lastSealed } from './queries';
import { readingAhead } from './read-ahead';

/** Without an app, a commit for each transaction would double the syncs that a lone submitter waits behind. */
const MAX_GROUPING_PAUSE_MS = 100;
const GROUPING_TIMEOUT_MS = 3000;

interface Settings extends Pick<BlockConfig, 'params'> {
  readonly app: string | false | null;
  readonly retired: boolean;
  readonly block: Pick<BlockConfig, 'maxTxs' | 'maxBytes' | 'maxGas'> & { readonly timeMs: number };
}

interface Needs extends ChainHost<Settings> {
  readonly identity: Identity;
  readonly app: AppPort | null;
}

export const blockProducerActor = defineActor({
  model: blockProducer,
  machine: blockProducerMachine,
  scope: 'sequenced chain',
  restartsFor: 'app',
  wakeOn: [{ label: 'sequenced', events: [TxsSequenced], nudge: { type: 'sequenced' } }],
  cursor: (states, chain) => blockEnds(states, chain).sealed,
  start,
  mirror: copying('block-producer', copyBlocks),
  queries: blockQueries,
  summarize(event) {
    if (isOpening(event)) return `block ${event.number}`;
    return event.type === 'TxsExecuted'
      ? `block ${event.block} · ${span(event)}`
      : `block ${event.block.number} · ${span(event.block)}`;
  },
  audit: {
    event: auditBlockEvent,
    contents: (event, chain) => (event.type === 'BlockSealed' ? auditContents(event, chain) : null),
  },
});

function start(host: Needs, spawn: Spawn<typeof blockProducerMachine>): Running {
  const { chain, settings, app, log, clock, logger, watcher } = host;
  const { maxTxs, maxBytes, maxGas, timeMs } = settings.block;
  const config = { app: app && app.identity, params: settings.params, maxTxs, maxBytes, maxGas };
  const state = log.latest.of(blockProducer, chain);
  const { latest, pending } = state;
  const ahead = app && readingAhead(host.runs.of(chain));
  const txs = ahead ?? host.runs.of(chain);
  const turns = host.turns.line();
  const hold = reasonToHold(chain, settings, state.app);
  if (hold && !settings.retired) logger.error('No blocks are made', { chain, reason: hold });
  if (pending) logger.info('Sealing the block that was left pending', { chain, block: pending.number });

  let onGenesisFailure: (error: unknown) => void = () => undefined;
  // Block 0, and any block that was left pending, must be sealed first.
  const ready = new Promise((resolve, reject) => {
    onGenesisFailure = reject;
    const mustSeal = (pending ?? latest)?.number ?? 0;
    void watcher.until(chain, (states) => lastSealed(states, chain) >= mustSeal).then(resolve);
  }).then(() => app?.warm?.(executedTo(state)));

  const actor = spawn({
    ports: {
      origin: host.identity.origin,
      signer: host.signer,
      txs,
      upcoming: ahead?.held,
      turns,
      config,
      configHash: configHash(config),
      timeMs,
      groupingPauseMs: Math.min(MAX_GROUPING_PAUSE_MS, timeMs / 10),
      hold,
      activating: app && needsSystemTxs(app.hooks) ? activating(host) : null,
      app: app && {
        ...app,
        setUp: (setup, block) =>
          app.setUp(setup, block).catch((error: unknown) => {
            if (block.number === 0) onGenesisFailure(error);
            throw error;
          }),
      },
      now: () => clock.now(),
      parts: hashingAhead(host, chain, turns),
      onStall: (detail) => logger.warn('Execution waits for a read that failed', { chain, detail }),
    },
    lag: () => txs.size() - blockEnds(log.durable, chain).executed,
    restMs: app ? 0 : READER_REST_MS,
  });

  function flush(end: number): void {
    if (hold && end > executedTo(state)) throw new PawlError('unavailable', hold);
    actor.nudge({ type: 'flush', end });
  }

  /** Seals what has executed, and executes no more. */
  async function drain(): Promise<void> {
    if (!app && !hold) {
      // Grouping costs next to nothing, so nothing is left for the next start.
      const end = txs.size();
      flush(end);
      await watcher.until(chain, (states) => blockEnds(states, chain).sealed >= end, {
        timeoutMs: GROUPING_TIMEOUT_MS,
      });
    }
    // An actor that has crashed cannot answer. The next start seals what it left.
    await actor.ask<null>((reply) => ({ type: 'drain', reply }), { control: true }).catch(() => undefined);
  }

  return { ready, flush, drain };
}

/** A transaction that is grouped without its app can never be executed, so only the config's own word allows that. */
function reasonToHold(name: string, { app, retired }: Settings, ran: AppIdentity | null): string | null {
  if (app === false) return null;
  if (retired) return app || ran ? `"${name}" is retired, so its app is not loaded` : null;
  if (app || !ran) return null;
  return (
    `"${name}" ran the app ${JSON.stringify(ran.name)} and was started without one, so its transactions wait. ` +
    `Start it with the app, or set chains.${name}.app to false to group them without ever executing them.`
  );
}
