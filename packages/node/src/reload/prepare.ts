// A reload has two halves. The first makes every check and changes nothing, and the second makes none.
import { DEFINITIONS, hasSeveralChains, type Core } from '@pawl/actors';
import { reloadableChanges } from '../config/changes';
import { checkApps, checkVariables } from '../config/check';
import type { ChainConfig, Config } from '../config/types';
import type { LiveActors } from '../live-actors';

export interface ReloadOptions {
  /** Names the config in errors. */
  readonly source?: string;
  /** Is called in the very step in which the node takes the config, for what must change together with it. */
  readonly alongside?: () => void;
}

export interface PreparedReload {
  /** Resolves with the settings that have changed, by their names in the file. */
  apply(alongside?: () => void): Promise<string[]>;
  /** Closes the apps that it has loaded. */
  discard(): void;
}

/** A node, as a reload sees it. */
export interface Reloading {
  readonly core: Core;
  readonly config: Config;
  /** Null on a node that only serves reads. */
  readonly actors: LiveActors | null;
  onSwitch(added: readonly (readonly [name: string, settings: ChainConfig])[]): void;
}

export async function prepareReload(
  node: Reloading,
  config: Config,
  source = 'config',
): Promise<PreparedReload> {
  const { core, actors } = node;
  const changes = reloadableChanges(node.config, config, source);
  for (const actor of DEFINITIONS) actor.checkConfig?.({ ...core, config });
  const revision = await actors?.prepare(config, changes);
  if (!revision) {
    await checkVariables(config);
    await checkApps(config, core.logger);
  }
  const added = Object.entries(config.chains).filter(([name]) => changes.added.includes(name));

  async function apply(alongside?: () => void): Promise<string[]> {
    function switchConfig(): void {
      Object.assign(core.config, config);
      core.turns.isShared = hasSeveralChains(config);
      node.onSwitch(added);
      alongside?.();
    }
    for (const [name] of added) await core.ids.addChain(name);
    await (actors && revision ? actors.replacer.revise(revision, switchConfig) : switchConfig());
    const newCode = revision?.newCode.map((chain) => `chains.${chain}.app`) ?? [];
    return [...new Set([...changes.paths.map((path) => path.join('.')), ...newCode])];
  }
  return { apply, discard: () => revision?.discard() };
}
