import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import * as ArrayFormatter from '@effect/schema/ArrayFormatter';
import * as Schema from '@effect/schema/Schema';
import { rootMessage } from '@pawl/journal';
import { parse } from 'yaml';
import { ConfigSchema } from './schema';
import { ConfigError, type Config } from './types';

/** Checks a config and fills in its defaults. Its paths are relative to `directory`. */
export function parseConfig(input: unknown, directory = '.', source = 'config'): Config {
  const result = Schema.decodeUnknownEither(ConfigSchema)(input, { errors: 'all' });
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
  const chains = Object.entries(config.chains).map(
    ([name, chain]) => [name, { ...chain, app: chain.app && absolute(chain.app) }] as const,
  );
  const cluster = config.cluster && {
    ...config.cluster,
    advertise: config.cluster.advertise?.replace(/\/+$/, '') ?? null,
    tls: {
      caFile: absolute(config.cluster.tls.caFile),
      certFile: absolute(config.cluster.tls.certFile),
      keyFile: absolute(config.cluster.tls.keyFile),
    },
  };
  return { ...config, keyFile: absolute(config.keyFile), chains: Object.fromEntries(chains), cluster };
}

export async function loadConfig(file: string): Promise<Config> {
  let input: unknown;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));

    input = parse(text, { merge: true, logLevel: 'error' });
  } catch (error) {
    // Drops the excerpt that follows a syntax error, since a line may hold an API key.
    throw new ConfigError(`${file}: ${rootMessage(error).replace(/:\n[^]*/, '')}`);
  }
  return parseConfig(input, dirname(file), file);
}

/** The value of a variable that the config names. One that is unset must not leave a chain unguarded. */
export function requireEnv(name: string, setting: string): string {
  const value = process.env[name]?.trim();
  if (!value) throw new ConfigError(`${setting} names the environment variable ${name}, which is not set`);
  return value;
}
