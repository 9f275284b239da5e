import {
  blockEnds,
  blockProducer,
  blockProducerMachine,
  executedTo,
  lastSealed,
  readContents,
  readingAhead,
} from '@pawl/actors';
import type { AppIdentity } from '@pawl/actors';
import type { AppRunner } from '@pawl/app-host';
import { configHash, PawlError } from '@pawl/protocol';
import type { ChainConfig } from '../config/types';
import { readOwnWrites } from './apps';
import type { WriterContext } from './context';
import { CONSUMER_REST_MS } from './ordering';

const GROUPING_TIMEOUT_MS = 3000;

/** A chain's block-producer. */
export interface Blocks {
  /** Resolves once block 0 and any block that was left pending are sealed. Rejects if the app's `genesis` fails. */
  readonly recovered: Promise<void>;
  /** Asks for everything below `end` to be executed and sealed now. Throws if that cannot happen. */
  flush(end: number): void;
  /** Seals what has executed, and executes no more. */
  drain(): Promise<void>;
}

export function startBlocks(
  context: WriterContext,
  stream: string,
  chain: ChainConfig,
  origin: string,
  app: AppRunner | null,
): Blocks {
  const { system, log, clock, signer, runs, logger, watcher } = context;
  const { maxTxs, maxBytes, maxGas, timeMs } = chain.block;
  const config = { app: app && app.identity, params: chain.params, maxTxs, maxBytes, maxGas };
  const state = log.latest.of(blockProducer, stream);
  const { latest, pending } = state;
  const txs = app ? readingAhead(runs.of(stream)) : runs.of(stream);
  const hold = reasonToHold(stream, chain, state.app);
  if (hold && !chain.retired) logger.error('No blocks are made', { chain: stream, reason: hold });
  const mustSeal = (pending ?? latest)?.number ?? 0;
  if (pending)
    logger.info('Sealing the block that was left pending', { chain: stream, block: pending.number });

  const untilSealed = (number: number): Promise<boolean> =>
    watcher.until(stream, (states) => lastSealed(states, stream) >= number);
  let onGenesisFailure: (error: unknown) => void = () => undefined;
  const recovered = new Promise<void>((resolve, reject) => {
    onGenesisFailure = reject;
    void untilSealed(mustSeal).then(() => resolve());
  });
  recovered.then(
    () => app?.warm?.(executedTo(state)),
    () => undefined, // Whoever awaits it hears of that.
  );

  const actor = system.spawn({
    model: blockProducer,
    machine: blockProducerMachine,
    stream,
    ports: {
      origin,
      signer,
      txs,
      config,
      configHash: configHash(config),
      timeMs,
      hold,
      app: app && {
        identity: app.identity,
        execute: (run) => app.execute(run),
        setUp: (setup, block) =>
          app.setUp(setup, block).catch((error: unknown) => {
            if (block.number === 0) onGenesisFailure(error);
            throw error;
          }),
      },
      now: () => clock.now(),
      meanwhile: (work) => (clock.defer ?? queueMicrotask)(work),
      contents: (block) =>
        readOwnWrites(context, stream, (view) =>
          readContents({ catalog: log.catalog, view, chain: stream }, block),
        ),
      untilSealed,
      onStall: (detail) => logger.warn('Execution waits for a read that failed', { chain: stream, detail }),
    },
    lag: () => txs.size() - executedTo(log.durable.of(blockProducer, stream)),
    restMs: app ? 0 : CONSUMER_REST_MS,
    wakeOn: { TxsSequenced: { type: 'sequenced' } },
  });

  function flush(end: number): void {
    if (hold && end > executedTo(state)) throw new PawlError('unavailable', hold);
    actor.nudge({ type: 'flush', end });
  }

  return {
    recovered,
    flush,
    async drain() {
      if (!app && !hold) {
        // Grouping costs next to nothing, so nothing is left for the next start.
        const end = txs.size();
        flush(end);
        await watcher.until(stream, (states) => blockEnds(states, stream).sealed >= end, {
          timeoutMs: GROUPING_TIMEOUT_MS,
        });
      }
      // An actor that has crashed cannot answer. The next start seals what it left.
      await actor.ask<null>((reply) => ({ type: 'drain', reply }), { control: true }).catch(() => undefined);
    },
  };
}

/** A transaction that is grouped without its app can never be executed, so only the config's own word allows that. */
function reasonToHold(name: string, { app, retired }: ChainConfig, ran: AppIdentity | null): string | null {
  if (app === false) return null;
  if (retired) return app || ran ? `"${name}" is retired, so its app is not loaded` : null;
  if (app || !ran) return null;
  return (
    `"${name}" ran the app ${JSON.stringify(ran.name)} and was started without one, so its transactions wait. ` +
    `Start it with the app, or set chains.${name}.app to false to group them without ever executing them.`
  );
}
