import type { Activating } from '../system/activating';
import { activationWrite } from '../system/activation';
import type { BlockContext, Setup } from './app-port';
import { BlockOpened, type AppIdentity } from './events';
import type { ExtendingPorts } from './extend';
import { executedTo, nextBlockNumber, type BlockProducerState } from './model';
import { formatWrites } from './results';

export interface OpeningPorts extends ExtendingPorts {
  /** Of `config`. */
  readonly configHash: string;
  /** Null unless the app needs system transactions. */
  readonly activating: Activating | null;
  now(): number;
}

/** The next block under today's app and config, with the writes of activation, `genesis` or `migrate` if they are due. */
export async function nextOpening(state: BlockProducerState, ports: OpeningPorts): Promise<BlockOpened> {
  const { app, config, configHash } = ports;
  const block = nextBlock(state, ports.now());
  const setup = app && setupUnder(configHash, app.identity, state);
  const activation = await ports.activating?.(executedTo(state));
  const writes = setup ? await app.setUp(setup, block) : new Uint8Array();
  return BlockOpened.make({
    ...block,
    app: config.app,
    configHash,
    newConfig: configHash === state.latest?.configHash ? null : config,
    setupWrites: activation
      ? Buffer.concat([Buffer.from(formatWrites([activationWrite(activation)])), writes])
      : writes,
  });
}

export function nextBlock(state: BlockProducerState, now: number): BlockContext {
  return { number: nextBlockNumber(state), timestamp: Math.max(now, state.latest?.timestamp ?? 0) };
}

/** The same hash means the same app. It is signed, unlike the app's name in a block that was copied without the app. */
export function setupUnder(configHash: string, app: AppIdentity, state: BlockProducerState): Setup | null {
  return configHash === state.latest?.configHash ? null : setupFor(app, state);
}

export function setupFor(app: AppIdentity, state: BlockProducerState): Setup | null {
  const [before, start] = [state.app, executedTo(state)];
  if (!before) return { hook: 'genesis', start };
  return app.name === before.name && app.version === before.version
    ? null
    : { hook: 'migrate', from: before.version, start };
}
