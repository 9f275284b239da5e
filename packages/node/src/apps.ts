// Loading a chain's app, for its actors or for its queries alone.
import { appStorage, isActivated, needsSystemTxs, recentState, requireNoReservedKeys } from '@pawl/actors';
import type { Core, Identity } from '@pawl/actors';
import type { AppRunner, AppRunnerOptions, StartRunner } from '@pawl/app-host';
import { ConfigError } from '@pawl/protocol';
import type { ChainConfig } from './config/types';

export interface AppPlace {
  readonly chain: string;
  readonly settings: ChainConfig;
  readonly identity: Identity;
}

export interface OpenApp {
  readonly app: AppRunner | null;
  /** True if the chain has been activated, or will be by this app's first block. */
  readonly hasSystemTxs: boolean;
}

/** What a chain's settings say of how an app is run. */
export function runnerOptions(
  { logger }: Pick<Core, 'logger'>,
  { chain, settings, identity }: AppPlace,
  file: string,
): Omit<AppRunnerOptions, 'storage' | 'recent'> {
  return {
    ...settings.appHost,
    file,
    chain,
    origin: identity.origin,
    params: settings.params,
    hasMempool: settings.mempool !== null,
    txTimeoutMs: settings.block.txTimeoutMs,
    onDeath: (report) => logger.warn("The app's process ended, and is replaced", { chain, ...report }),
    log: (level, text) => logger[level]('The app printed', { chain, text }),
  };
}

/** The app is closed when the signal aborts. */
export async function openApp(
  core: Core,
  { chain, settings, identity }: AppPlace,
  startRunner: StartRunner,
  signal: AbortSignal,
): Promise<OpenApp> {
  const { app: file, mempool, inbox, retired } = settings;
  const { logger } = core;
  const activated = await isActivated(core, chain, identity);
  const lacksHook = new ConfigError(`chains.${chain}.inbox needs an app that has onLog`);
  if (!file && !retired && inbox.length > 0) throw lacksHook;
  if (!file || retired) return { app: null, hasSystemTxs: activated };
  const app = await startRunner({
    ...runnerOptions(core, { chain, settings, identity }, file),
    hasSystemTxs: activated || undefined,
    storage: appStorage(core, chain),
    recent: recentState(core, chain),
  });
  if (signal.aborted) app.close();
  signal.addEventListener('abort', () => app.close());
  if (inbox.length > 0 && !app.hooks.includes('onLog')) throw lacksHook;
  if (inbox.length === 0 && app.hooks.includes('onLog'))
    logger.warn('The app has onLog, but the chain has no inbox, so that hook never runs', { chain });
  if (mempool && !app.hooks.includes('check'))
    logger.warn('The chain has a mempool, but the app has no check to give priorities and nonces', { chain });
  const activates = !activated && needsSystemTxs(app.hooks);
  if (activates) await requireNoReservedKeys(core, chain);
  return { app, hasSystemTxs: activated || activates };
}
