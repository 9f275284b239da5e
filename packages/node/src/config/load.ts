import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import * as ArrayFormatter from '@effect/schema/ArrayFormatter';
import * as Schema from '@effect/schema/Schema';
import { rootMessage } from '@pawl/journal';
import { ConfigError } from '@pawl/protocol';
import type { Logger } from '@pawl/runtime';
import { parse } from 'yaml';
import { AWS_SECRETS } from './object-store';
import { readPolicyFile, type ReadPolicy } from './policy';
import { SettingsSchema, type ChainSettings, type FollowConfig, type Settings } from './schema';
import type { Config, RpcSource, SettlementConfig } from './types';
import { isHttpUrl } from './values';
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
  const withApp = <T extends Pick<ChainSettings, 'app'>>(each: T): T => ({
    ...each,
    app: each.app && absolute(each.app),
  });
  const chains = Object.entries(config.chains).map(([name, chain]) => {
    const mirror = chain.mirror && { ...chain.mirror, earlierApps: chain.mirror.earlierApps.map(withApp) };
    const witnesses = chain.witnesses && { policy: readPolicy(resolve(directory, chain.witnesses.policy)) };
    return [name, { ...withApp(chain), settlement: settlementOf(chain), witnesses, mirror }] as const;
  });
  const cluster = config.cluster && {
    ...config.cluster,
    advertise: config.cluster.advertise?.replace(/\/+$/, '') ?? null,
    tls: {
      caFile: absolute(config.cluster.tls.caFile),
      certFile: absolute(config.cluster.tls.certFile),
      keyFile: absolute(config.cluster.tls.keyFile),
    },
  };
  return {
    ...config,
    keyFile: absolute(config.keyFile),
    chains: Object.fromEntries(chains),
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

/** A file that sets nothing is allowed, but may be one that was cut to nothing, so the logger hears of it. */
export async function loadConfig(file: string, logger?: Logger, readPolicy?: ReadPolicy): Promise<Config> {
  let input: unknown;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));

    input = parse(text, { merge: true, logLevel: 'error' });
  } catch (error) {
    // Drops the excerpt that follows a syntax error, and the name of an alias, since either may be an API key.
    throw new ConfigError(`${file}: ${rootMessage(error).replace(/:\n[^]*|(?<=alias\)): .*/, '')}`);
  }
  const config = parseConfig(input, dirname(file), file, readPolicy);
  if (!hasValue(input) && Object.keys(config.chains).join() === 'main')
    logger?.warn('The config file is empty of settings, so no token guards a chain', { file });
  return config;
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
