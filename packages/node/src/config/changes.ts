// What differs between two configs, and which differences a running node can take.
import { ConfigError } from '@pawl/protocol';
import type { Config } from './types';

type Path = readonly string[];

/** The settings of a chain that say how its app is run. */
export const APP_SETTINGS = ['app', 'params', 'appHost', 'block', 'inbox', 'retired'];
const ACCESS = ['submitTokenEnv', 'submitTokenFile', 'readTokenEnv', 'readTokenFile', 'publicCheckpoints'];
const OF_OWN_CHAIN = [...ACCESS, ...APP_SETTINGS, 'maxTxBytes', 'maxUnexecutedTxs', 'witnesses'];
const OF_NODE = ['cors', 'limits', 'adminTokenFile', 'metricsTokenFile', 'witness.logs'];

/** Each is compared whole, since what it holds here is not what the file calls it, or is the user's own. */
const WHOLE = ['params', 'settlement', 'witnesses'];

export interface ConfigChanges {
  /** The names of the chains that are new. */
  readonly added: readonly string[];
  /** Each setting that differs, such as `['chains', 'main', 'block', 'timeMs']`. A new chain counts as one. */
  readonly paths: readonly Path[];
}

/** Throws a `ConfigError` with a line for each change that needs a restart. */
export function reloadableChanges(before: Config, after: Config, source: string): ConfigChanges {
  const paths = differences({ ...before, secretVariables: [] }, { ...after, secretVariables: [] }, []);
  const obstacles = paths.flatMap((path) => {
    const obstacle = obstacleTo(path, before, after);
    return obstacle === null ? [] : [`${source}: ${path.join('.')} ${obstacle}`];
  });
  if (obstacles.length > 0) throw new ConfigError(obstacles.join('\n'));
  return { paths, added: paths.flatMap((path) => (namesChain(path) ? path.slice(1) : [])) };
}

/** For a file that had settings, and now has none. */
export function emptiedError(file: string): ConfigError {
  return new ConfigError(
    `${file} is empty of settings now, so it may have been cut short. To take every default, restart`,
  );
}

function obstacleTo(path: Path, before: Config, after: Config): string | null {
  const [section = '', name = '', key = ''] = path;
  const needsRestart = 'has changed, which needs a restart';
  if (section !== 'chains' && section !== 'follow')
    return OF_NODE.includes(section) || OF_NODE.includes(`${section}.${name}`) ? null : needsRestart;
  if (!Object.hasOwn(after[section], name))
    return 'is left out, and a reload removes no chain. Put it back; with "retired: true" it stays read-only';
  if (namesChain(path)) return null;
  // A retired chain has no account to post from, and only a start opens or closes one.
  if (key === 'retired' && before.chains[name]?.settlement.kind === 'evm') return needsRestart;
  const isOwn = section === 'chains' && !before.chains[name]?.mirror;
  return (isOwn ? OF_OWN_CHAIN : ACCESS).includes(key) ? null : needsRestart;
}

function namesChain([section, ...rest]: Path): boolean {
  return (section === 'chains' || section === 'follow') && rest.length === 1;
}

function differences(before: unknown, after: unknown, path: Path): Path[] {
  const isWhole = path.length === 3 && WHOLE.includes(path[2] as string);
  if (isWhole || !isMapping(before) || !isMapping(after))
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [path];
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((key) =>
    differences(old.get(key), now.get(key), [...path, key]),
  );
}

function isMapping(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
