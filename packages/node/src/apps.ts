// Loading a chain's app, for its actors or for its queries alone.
import { appStorage, isActivated, needsSystemTxs, recentState, requireNoReservedKeys } from '@pawl/actors';
import { withFixedState, type Core, type Identity } from '@pawl/actors';
import {
  AppError,
  createAppHost,
  type AppRunner,
  type AppRunnerOptions,
  type StartRunner,
} from '@pawl/app-host';
import { DamageError, rootMessage } from '@pawl/journal';
import { ConfigError } from '@pawl/protocol';
import type { Logger } from '@pawl/runtime';
import type { ChainConfig, Config } from './config/types';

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

/** Runs the config's apps in child processes, each compiled from its files as they are now. */
export function appHostFor({ chains, secretVariables }: Config): StartRunner {
  const apps = Object.values(chains).filter(({ app, retired }) => app && !retired).length;
  return createAppHost({ apps, secretVariables });
}

/** What a chain's settings say of how an app is run. */
export function runnerOptions(
  { logger }: Pick<Core, 'logger'>,
  { chain, settings, identity }: Omit<AppPlace, 'identity'> & { readonly identity: Pick<Identity, 'origin'> },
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

/** Starts an app that is closed when the signal aborts, if not before. */
export async function startUntil(signal: AbortSignal, starting: Promise<AppRunner>): Promise<AppRunner> {
  const runner = await starting;
  const close = (): void => (signal.removeEventListener('abort', close), runner.close());
  signal.addEventListener('abort', close);
  if (signal.aborted) close();
  return { ...runner, close };
}

/** The app is closed when the signal aborts. */
export async function openApp(
  core: Core,
  place: AppPlace,
  startRunner: StartRunner,
  signal: AbortSignal,
): Promise<OpenApp> {
  const { chain, settings, identity } = place;
  const activated = await isActivated(core, chain, identity);
  if (!settings.app || settings.retired) {
    checkHooks(core.logger, place, null);
    return { app: null, hasSystemTxs: activated };
  }
  const starting = startRunner({
    ...runnerOptions(core, place, settings.app),
    hasSystemTxs: activated || undefined,
    storage: appStorage(core, chain),
    recent: recentState(core, chain),
  });
  const app = await startUntil(signal, starting);
  try {
    checkHooks(core.logger, place, app);
    const activates = !activated && needsSystemTxs(app.hooks);
    if (activates) await requireNoReservedKeys(core, chain);
    return { app, hasSystemTxs: activated || activates };
  } catch (error) {
    app.close();
    throw error;
  }
}

/** Throws if the chain's settings need a hook that its app lacks, and warns if one of the two goes unused. */
export function checkHooks(
  logger: Logger,
  { chain, settings: { inbox, mempool, retired } }: Omit<AppPlace, 'identity'>,
  app: Pick<AppRunner, 'hooks'> | null,
): void {
  if (!retired && inbox.length > 0 && !app?.hooks.includes('onLog'))
    throw new ConfigError(`chains.${chain}.inbox needs an app that has onLog`);
  if (inbox.length === 0 && app?.hooks.includes('onLog'))
    logger.warn('The app has onLog, but the chain has no inbox, so that hook never runs', { chain });
  if (mempool && app && !app.hooks.includes('check'))
    logger.warn('The chain has a mempool, but the app has no check to give priorities and nonces', { chain });
}

/**
 * Runs `genesis` or `migrate`, if the app's first block would, and throws if that fails. The hook runs in a process of its
 * own on the state as it is now, and its writes are thrown away.
 */
export async function tryDueHook(
  core: Core,
  opened: AppPlace & OpenApp,
  startRunner: StartRunner,
): Promise<void> {
  const { chain, settings, app, hasSystemTxs } = opened;
  await withFixedState(core, chain, async (state) => {
    const due = app && state.dueSetup(app.identity);
    if (!settings.app || !due || !app.hooks.includes(due.setup.hook)) return;
    const storage = { ...appStorage(core, chain), ...state };
    const options = runnerOptions(core, opened, settings.app);
    const trial = await startRunner({ ...options, hasSystemTxs, storage, recent: state });
    try {
      await trial.setUp(due.setup, due.block);
    } catch (error) {
      throw error instanceof DamageError ? error : new AppError(`chains.${chain}.app: ${rootMessage(error)}`);
    } finally {
      trial.close();
    }
  });
}
