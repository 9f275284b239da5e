import type { BlockContext, Setup } from './app-port';
import { BlockOpened, type AppIdentity } from './events';
import type { ExtendingPorts } from './extend';
import { nextBlockNumber, type BlockProducerState } from './model';

export interface OpeningPorts extends ExtendingPorts {
  /** Of `config`. */
  readonly configHash: string;
  now(): number;
}

/** The next block under today's app and config, with the writes of `genesis` or `migrate` if one is due. */
export async function nextOpening(state: BlockProducerState, ports: OpeningPorts): Promise<BlockOpened> {
  const { app, config, configHash } = ports;
  const block = nextBlock(state, ports.now());
  const setup = app && setupFor(app.identity, state.app);
  return BlockOpened.make({
    ...block,
    app: config.app,
    configHash,
    newConfig: configHash === state.latest?.configHash ? null : config,
    setupWrites: setup ? await app.setUp(setup, block) : new Uint8Array(),
  });
}

export function nextBlock(state: BlockProducerState, now: number): BlockContext {
  return { number: nextBlockNumber(state), timestamp: Math.max(now, state.latest?.timestamp ?? 0) };
}

export function setupFor(app: AppIdentity, before: AppIdentity | null): Setup | null {
  if (!before) return { hook: 'genesis' };
  return app.name === before.name && app.version === before.version
    ? null
    : { hook: 'migrate', from: before.version };
}
