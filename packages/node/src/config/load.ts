import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import * as ArrayFormatter from '@effect/schema/ArrayFormatter';
import * as Schema from '@effect/schema/Schema';
import { rootMessage } from '@pawl/journal';
import { ConfigError } from '@pawl/protocol';
import { parse } from 'yaml';
import { nameInKey } from './mirror';
import { AWS_SECRETS } from './object-store';
import { readPolicyFile, type ReadPolicy } from './policy';
import {
  SettingsSchema,
  type ChainSettings,
  type ClusterConfig,
  type FollowConfig,
  type Settings,
} from './schema';
import type { Config, RpcSource, SettlementConfig } from './types';
import { isBareUrl, isHttpUrl } from './values';
import { withoutDefaultChain } from './witness';

/** Checks a config and fills in its defaults. Its paths are relative to `directory`. */
export function parseConfig(
  input: unknown,
  directory = '.',
  source = 'config',
  readPolicy: ReadPolicy = readPolicyFile,
): Config {
  const result = Schema.decodeUnknownEither(SettingsSchema)(withoutDefaultChain(input), { errors: 'all' });
  if (result._tag === 'Left') {
    const issues = ArrayFormatter.formatErrorSync(result.left);
    throw new ConfigError(
      issues
        .map(({ path, message }) => `${source}: ${path.join('.') || 'the top level'} ${message}`)
        .join('\n'),
    );
  }
  const config = result.right;
  const absolute = (path: string | null): string | null => path && resolve(directory, path);
  const absoluteApp = <T extends Pick<ChainSettings, 'app'>>(each: T): T => ({
    ...each,
    app: each.app && absolute(each.app),
  });
  const chains = Object.entries(config.chains).map(([name, chain]) => {
    const mirror = chain.mirror && {
      ...chain.mirror,
      earlierApps: chain.mirror.earlierApps.map(absoluteApp),
    };
    const witnesses = chain.witnesses && { policy: readPolicy(resolve(directory, chain.witnesses.policy)) };
    const tokenFiles = {
      submitTokenFile: absolute(chain.submitTokenFile),
      readTokenFile: absolute(chain.readTokenFile),
    };
    return [
      name,
      { ...absoluteApp(chain), ...tokenFiles, settlement: settlementOf(chain), witnesses, mirror },
    ] as const;
  });
  const follow = Object.entries(config.follow).map(
    ([name, chain]) => [name, { ...chain, readTokenFile: absolute(chain.readTokenFile) }] as const,
  );
  const cluster = config.cluster && {
    ...config.cluster,
    advertise: advertisedUrl(config.cluster)?.replace(/\/+$/, '') ?? null,
    tls: {
      caFile: absolute(config.cluster.tls.caFile),
      certFile: absolute(config.cluster.tls.certFile),
      keyFile: absolute(config.cluster.tls.keyFile),
    },
  };
  return {
    ...config,
    keyFile: absolute(config.keyFile),
    adminTokenFile: absolute(config.adminTokenFile),
    metricsTokenFile: absolute(config.metricsTokenFile),
    chains: Object.fromEntries(chains),
    follow: Object.fromEntries(follow),
    cluster,
    witness: config.witness && { ...config.witness, keyFile: absolute(config.witness.keyFile) },
    secretVariables: secretVariablesOf(config),
  };
}

function secretVariablesOf({ chains, follow, cluster, objectStore }: Settings): string[] {
  const sections = [
    ...Object.values(chains).flatMap((chain) => [chain, chain.settlement, chain.mirror]),
    ...Object.values(follow),
    cluster,
  ];
  const named = sections.flatMap((section) =>
    Object.entries(section ?? {}).flatMap(([key, name]) =>
      key.endsWith('Env') && typeof name === 'string' ? [name] : [],
    ),
  );
  return ['PAWL_ADMIN_TOKEN', 'PAWL_TOKEN', ...named, ...(objectStore ? AWS_SECRETS : [])];
}

function settlementOf({ settlement, retired }: ChainSettings): SettlementConfig {
  const { kind, finalizeAfterMs, rpc, rpcEnv, keyEnv, ...evm } = settlement;
  if (kind !== 'evm') return kind === 'local' ? { kind, finalizeAfterMs } : { kind };
  return {
    kind,
    account: retired || keyEnv === null ? null : { rpc: rpcSource({ rpc, rpcEnv }), keyEnv },
    ...evm,
  };
}

/** The schema has made sure of exactly one. */
export function rpcSource({ rpc, rpcEnv }: Pick<FollowConfig, 'rpc' | 'rpcEnv'>): RpcSource {
  return rpc === null ? { env: rpcEnv ?? '' } : { url: rpc };
}

export interface LoadOptions {
  /** A file that sets nothing is allowed, but may be one that was cut to nothing. */
  readonly onEmpty?: () => void;
  readonly readPolicy?: ReadPolicy;
  /** What its paths are relative to, if not the file's own directory. */
  readonly directory?: string;
}

export async function loadConfig(file: string, options: LoadOptions = {}): Promise<Config> {
  const { onEmpty, readPolicy, directory = dirname(file) } = options;
  let input: unknown;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));

    input = parse(text, { merge: true, logLevel: 'error' });
  } catch (error) {
    // Drops the excerpt that follows a syntax error, and the name of an alias, since either may be an API key.
    throw new ConfigError(`${file}: ${rootMessage(error).replace(/:\n[^]*|(?<=alias\)): .*/, '')}`);
  }
  const config = parseConfig(input, directory, file, readPolicy);
  if (!hasValue(input) && Object.keys(config.chains).join() === 'main') onEmpty?.();
  return config;
}

/** Gives the only chain, or else `main`, the app that was named apart from the config. */
export function withApp(config: Config, app: string | undefined): Config {
  if (app === undefined) return config;
  if (typeof app !== 'string' || app === '')
    throw new ConfigError('app must be the path of a module, since an app runs in a thread of its own');
  const [first = 'main', ...others] = Object.keys(config.chains);
  const name = others.length === 0 ? first : 'main';
  const chain = config.chains[name];
  if (!chain)
    throw new ConfigError('The config has no chain "main" to run the app; set chains.NAME.app instead');
  if (chain.mirror && nameInKey(chain.mirror.verifierKey) !== name)
    throw new ConfigError(
      `An app sees its chain's name, so the mirror "${name}" must be named as in its key`,
    );
  return { ...config, chains: { ...config.chains, [name]: { ...chain, app: resolve(app) } } };
}

function hasValue(input: unknown): boolean {
  return typeof input === 'object' ? Object.values(input ?? {}).some(hasValue) : true;
}

/** Short words in capitals, such as L1_RPC_URL. Anything else may be a secret that was pasted in, so no error repeats it. */
const USUAL_NAME = /^([A-Z]{1,8}|[A-Z]{1,12}\d{0,2}(_[A-Z]{0,12}\d{0,2})+)$/;

/** The value of a variable that the config names. One that is unset must not leave a chain unguarded. */
export function requireEnv(name: string, setting: string): string {
  const value = process.env[name]?.trim();
  if (value) return value;
  throw new ConfigError(
    USUAL_NAME.test(name)
      ? `${setting} names the environment variable ${name}, which is not set`
      : `${setting} names an environment variable that is not set. It takes the variable's name, and not the secret`,
  );
}

/** No error repeats the URL, which may hold a key. */
export function requireRpcUrl(source: RpcSource, setting: string): string {
  if ('url' in source) return source.url;
  const url = requireEnv(source.env, `${setting}.rpcEnv`);
  if (isHttpUrl(url)) return url;
  throw new ConfigError(`${setting}.rpcEnv names ${source.env}, which must hold an http or https URL`);
}

function advertisedUrl({ advertise, advertiseEnv }: ClusterConfig): string | null {
  if (advertiseEnv === null) return advertise;
  const url = requireEnv(advertiseEnv, 'cluster.advertiseEnv');
  if (isBareUrl(url)) return url;
  throw new ConfigError(
    `cluster.advertiseEnv names ${advertiseEnv}, which must hold a URL such as http://10.0.0.1:7340, with no credentials or query`,
  );
}
