// Reads the tokens that a config names, from the environment and from files.
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { requireEnv, type Config } from '@pawl/node';
import { ConfigError } from '@pawl/protocol';

/** Only digests are kept: they compare in constant time whatever a token's length, and cannot leak one. */
export type Digests = readonly Buffer[];

/** What has no list of tokens is open. */
export interface Tokens {
  readonly chains: ReadonlyMap<string, ChainGuard>;
  /** These work besides the node's own admin token. */
  readonly admin?: Digests;
  readonly metrics?: Digests;
}

interface ChainGuard {
  readonly read?: Digests;
  readonly submit?: Digests;
  readonly publicCheckpoints?: boolean;
}

export const NO_TOKENS: Tokens = { chains: new Map() };

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist',
  EACCES: 'this user may not read',
  EISDIR: 'is a directory',
};

export function digestOf(token: string): Buffer {
  return hash('sha256', token, 'buffer');
}

export async function readTokens(config: Config): Promise<Tokens> {
  const chains = new Map<string, ChainGuard>();
  for (const [name, chain] of Object.entries(config.chains)) {
    chains.set(name, {
      read: await fromEither(`chains.${name}.readToken`, chain.readTokenEnv, chain.readTokenFile),
      submit: await fromEither(`chains.${name}.submitToken`, chain.submitTokenEnv, chain.submitTokenFile),
      publicCheckpoints: chain.publicCheckpoints,
    });
  }
  for (const [name, { readTokenEnv, readTokenFile }] of Object.entries(config.follow))
    chains.set(name, { read: await fromEither(`follow.${name}.readToken`, readTokenEnv, readTokenFile) });
  return {
    chains,
    admin: await fromEither('adminToken', null, config.adminTokenFile),
    metrics: await fromEither('metricsToken', null, config.metricsTokenFile),
  };
}

/** By the names that the config gives them, the tokens that differ. */
export function changedTokens(before: Tokens, after: Tokens): string[] {
  const differ = (a: Digests = [], b: Digests = []): boolean => !Buffer.concat(a).equals(Buffer.concat(b));
  const ofChains = [...before.chains].flatMap(([name, guard]) =>
    (['submit', 'read'] as const)
      .filter((kind) => differ(guard[kind], after.chains.get(name)?.[kind]))
      .map((kind) => `the ${kind} tokens of ${name}`),
  );
  const ofNode = (['admin', 'metrics'] as const).filter((kind) => differ(before[kind], after[kind]));
  return [...ofChains, ...ofNode.map((kind) => `the ${kind} tokens`)];
}

async function fromEither(
  setting: string,
  variable: string | null,
  file: string | null,
): Promise<Digests | undefined> {
  if (variable === null && file === null) return undefined;
  return [
    ...(variable === null ? [] : [fromVariable(`${setting}Env`, variable)]),
    ...(file === null ? [] : await fromFile(`${setting}File`, file)),
  ].map(digestOf);
}

function fromVariable(setting: string, variable: string): string {
  const token = requireEnv(variable, setting);
  if (/^[ -~]+$/.test(token)) return token;
  throw new ConfigError(`${setting}: ${variable} must hold printable ASCII, which is all a header can carry`);
}

/** No error repeats a line. Nor is a path repeated before it has proved to be one, since a token may have been pasted there. */
async function fromFile(setting: string, file: string): Promise<string[]> {
  const text = await readFile(file, 'utf8').catch(({ code = 'unknown' }: NodeJS.ErrnoException) => {
    throw new ConfigError(`${setting} names a file that ${CAUSES[code] ?? 'cannot be read'} (${code})`);
  });
  // Trimming also takes off a byte order mark.
  const lines = text.split(/\r\n|\r|\n/).map((line) => line.trim());
  const isToken = (line: string): boolean => line !== '' && !line.startsWith('#');
  const faulty = lines.findIndex((line) => isToken(line) && !/^[!-~]+$/.test(line));
  if (faulty >= 0)
    throw new ConfigError(
      `${setting}: line ${faulty + 1} of ${file} must be one token, in printable ASCII without spaces. Save the file as UTF-8`,
    );
  if (lines.some(isToken)) return lines.filter(isToken);
  throw new ConfigError(
    `${setting}: ${file} holds no token. To let nobody in, give it one that nobody knows`,
  );
}
