// Tries the files and variables that a config names, without a journal.
import type { AppStorage, RecentState } from '@pawl/actors';
import type { StartRunner } from '@pawl/app-host';
import type { Logger } from '@pawl/runtime';
import { appHostFor, checkHooks, runnerOptions } from '../apps';
import { openEvmSettings, type Adapters } from '../ports';
import { loadSigner, loadWitnessSigner } from '../secrets';
import { requireEnv } from './load';
import type { Config } from './types';

/** An app reads nothing while it loads. */
const NO_STATE = {} as AppStorage & RecentState;

/** Throws what a start would, for a URL, a key or a token that comes from the environment. It makes no request. */
export async function checkVariables(config: Config, open?: Adapters['openSettlement']): Promise<void> {
  if (config.cluster?.readOnly) return;
  for (const [chain, { mirror }] of Object.entries(config.chains))
    if (mirror?.tokenEnv) requireEnv(mirror.tokenEnv, `chains.${chain}.mirror.tokenEnv`);
  const done = new AbortController();
  await openEvmSettings(config, done.signal, open).finally(() => done.abort());
}

export async function checkKeyFiles({ keyFile, witness, cluster }: Config): Promise<void> {
  if (cluster?.readOnly) return;
  if (keyFile !== null) await loadSigner('', keyFile, false);
  if (witness?.keyFile) await loadWitnessSigner('', witness.keyFile, false);
}

/** Loads each app once, and throws what a start would. */
export async function checkApps(config: Config, logger: Logger): Promise<void> {
  const startRunner = appHostFor(config);
  for (const [chain, settings] of Object.entries(config.chains)) {
    const place = { chain, settings, identity: { origin: `${config.origin ?? 'pawl.local'}/${chain}` } };
    const load = async (file: string): ReturnType<StartRunner> => {
      const options = runnerOptions({ logger }, place, file);
      const app = await startRunner({ ...options, storage: NO_STATE, recent: NO_STATE });
      app.close();
      return app;
    };
    const app = settings.app && !settings.retired ? await load(settings.app) : null;
    if (!settings.mirror) checkHooks(logger, place, app);
    for (const earlier of settings.mirror?.earlierApps ?? []) if (earlier.app) await load(earlier.app);
  }
}
