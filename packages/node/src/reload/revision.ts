// Opens the ports that a reload needs, beside those in use and without writing anything.
import { isDeepStrictEqual } from 'node:util';
import type { Core, Replaceable } from '@pawl/actors';
import type { AppRunner, StartRunner } from '@pawl/app-host';
import { ConfigError } from '@pawl/protocol';
import { appHostFor, openApp, tryDueHook } from '../apps';
import { APP_SETTINGS, type ConfigChanges } from '../config/changes';
import { checkVariables } from '../config/check';
import type { ChainConfig, Config } from '../config/types';
import { openPorts, type Adapters, type SequencedPorts, type StreamPorts } from '../ports';

/** What the actors are to run with. */
export interface Revision {
  /** For every chain, new or not. */
  readonly ports: ReadonlyMap<string, StreamPorts>;
  readonly replaced: ReadonlyMap<string, readonly Replaceable[]>;
  /** The chains whose app has other code. */
  readonly newCode: readonly string[];
  /** Closes what was opened, for a reload that does not take place. */
  discard(): void;
}

/** What the actors run with now. */
export interface Present {
  readonly core: Core;
  readonly adapters: Adapters;
  readonly ports: ReadonlyMap<string, StreamPorts>;
  readonly stopping: AbortSignal;
}

export async function openRevision(
  present: Present,
  config: Config,
  changes: ConfigChanges,
): Promise<Revision> {
  const { core, adapters, stopping } = present;
  const startRunner = adapters.startRunner ?? appHostFor(config);
  const ports = new Map<string, StreamPorts>();
  const replaced = new Map<string, Replaceable[]>();
  const newCode: string[] = [];
  const apps: (AppRunner | null)[] = [];
  const ofAdded = changes.added.length > 0 ? within(stopping) : null;
  function discard(): void {
    for (const app of apps) app?.close();
    ofAdded?.abort();
  }

  async function revise(chain: string, before: SequencedPorts): Promise<SequencedPorts> {
    const settings = config.chains[chain] as ChainConfig;
    const keys = changes.paths.flatMap(([section, name, key]) =>
      section === 'chains' && name === chain ? [key] : [],
    );
    const kept = { ...before, settings, limits: config.limits };
    // The new app keeps its options, and must not keep the old app with them.
    const previous = { codeHash: before.app?.codeHash, traits: before.app?.traits };
    const opened = await openApp(
      core,
      { ...kept, chain },
      (options) => startRunner({ ...options, previous }),
      stopping,
    );
    apps.push(opened.app);
    if (before.app && opened.app) {
      const isRenamed = !isDeepStrictEqual(before.app.identity, opened.app.identity);
      const isEdited = before.app.codeHash !== opened.app.codeHash;
      if (isRenamed || isEdited) newCode.push(chain);
      if (isEdited && !isRenamed)
        core.logger.warn(
          'The app has other code under the same version, so a mirror or a replay cannot tell them apart',
          { chain },
        );
    }
    const isOther = newCode.includes(chain) || APP_SETTINGS.some((key) => keys.includes(key));
    replaced.set(chain, [
      ...(isOther ? ['app' as const] : []),
      ...(keys.includes('witnesses') ? ['witnesses' as const] : []),
    ]);
    if (!isOther) return (opened.app?.close(), kept);
    // The old app could still activate the chain before it stops, and the new one would not know.
    if (before.hasSystemTxs && !opened.hasSystemTxs)
      throw new ConfigError(
        `"${chain}" is about to activate system transactions for its present app. Reload again after its next block, or restart`,
      );
    return { ...kept, ...opened };
  }

  try {
    await checkVariables(config, adapters.openSettlement);
    for (const [chain, before] of present.ports)
      ports.set(chain, 'app' in before ? await revise(chain, before) : withLogs(before, config));
    if (ofAdded) {
      const only = onlyChains(config, changes.added);
      for (const entry of await openPorts(core, only, { ...adapters, startRunner }, ofAdded.signal))
        ports.set(...entry);
    }
    await tryNewApps(present, ports, startRunner);
    return { ports, replaced, newCode, discard };
  } catch (error) {
    discard();
    throw error;
  }
}

/** It aborts with its parent. It is made out here because its listener lasts, and must not keep all that a reload has opened. */
function within(parent: AbortSignal): AbortController {
  const child = new AbortController();
  if (parent.aborted) child.abort();
  parent.addEventListener('abort', () => child.abort(), { signal: child.signal });
  return child;
}

/** Of the ports that are not a sequenced chain's own, only the witness's can change. */
function withLogs(ports: StreamPorts, { witness }: Config): StreamPorts {
  return 'witnessSigner' in ports && witness ? { ...ports, settings: witness } : ports;
}

function onlyChains(config: Config, names: readonly string[]): Config {
  const only = <T>(all: Readonly<Record<string, T>>): Record<string, T> =>
    Object.fromEntries(Object.entries(all).filter(([name]) => names.includes(name)));
  return { ...config, chains: only(config.chains), follow: only(config.follow), witness: null };
}

async function tryNewApps(
  present: Present,
  ports: Revision['ports'],
  startRunner: StartRunner,
): Promise<void> {
  for (const [chain, after] of ports) {
    const before = present.ports.get(chain);
    if ('app' in after && !(before && 'app' in before && before.app === after.app))
      await tryDueHook(present.core, { ...after, chain }, startRunner);
  }
}
