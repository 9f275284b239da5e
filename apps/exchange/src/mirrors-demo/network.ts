// The files of an operator and three mirrors of the exchange. In real use, each has its own owner and machine.
import { execFile } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { ConfigInput } from 'pawl';
import { parse } from 'yaml';

export type ChainConfig = NonNullable<NonNullable<ConfigInput['chains']>[string]>;
type Chains = Readonly<Record<string, ChainConfig>>;

/** One node. Its directory holds its config as `pawl.yaml`, and its data directory as `data`. */
export interface Site {
  readonly name: string;
  readonly directory: string;
  readonly port: number;
  readonly url: string;
  readonly config: ConfigInput;
}

export interface Network {
  readonly operator: Site;
  readonly mirrors: readonly [Site, Site, Site];
  /** The verifier key of the chain `main`. */
  readonly verifierKey: string;
  /** The text of the policy, which needs two of the three mirrors. */
  readonly policy: string;
}

export interface NetworkOptions {
  /** A built checkout of Pawl. */
  readonly root: string;
  /** An empty directory. */
  readonly directory: string;
  readonly freePort: () => Promise<number>;
  /** How often a mirror asks each source for news. It also asks whenever the operator wants a cosignature. */
  readonly pollMs?: number;
}

interface Keys {
  readonly chains: Readonly<Record<string, string>>;
  readonly witness?: { readonly verifierKey: string };
}

export const ORIGIN = 'exchange.example';

/** The chains of the exchange's own `pawl.yaml`, for a config file in another directory. */
export function exchangeChains(root: string, main: ChainConfig = {}): Chains {
  const home = join(root, 'apps/exchange');
  const { chains } = parse(readFileSync(join(home, 'pawl.yaml'), 'utf8')) as { chains: Chains };
  return mapChains(chains, (chain, name) => ({
    ...chain,
    app: join(home, String(chain.app)),
    ...(name === 'main' && main),
  }));
}

/** Writes the keys, the configs and the policy. It starts no node. */
export async function layOutNetwork(options: NetworkOptions): Promise<Network> {
  const { root, directory, freePort, pollMs } = options;
  const [keyFile, policyFile] = [join(directory, 'operator.pem'), join(directory, 'policy.txt')];
  const place = async (name: string): Promise<Omit<Site, 'config'>> => {
    const port = await freePort();
    return { name, directory: join(directory, name), port, url: `http://127.0.0.1:${port}` };
  };
  const places = await Promise.all([place('operator'), place('m1'), place('m2'), place('m3')]);
  const chains = mapChains(exchangeChains(root), (chain) => ({
    ...chain,
    witnesses: { policy: policyFile },
  }));

  // The key is kept outside the operator's directory, so that a mirror can take over if that directory is lost.
  const { privateKey } = generateKeyPairSync('ed25519');
  writeFileSync(keyFile, privateKey.export({ type: 'pkcs8', format: 'pem' }), { mode: 0o600 });
  const operator = writeSite({
    ...places[0],
    config: {
      origin: ORIGIN,
      keyFile,
      chains: mapChains(chains, (chain) => ({ ...chain, settlement: { kind: 'quorum' } })),
    },
  });
  const chainKeys = (await keysOf(root, operator)).chains;

  // A mirror believes no deposit, so it mirrors the bank too. It lists the other mirrors, in case the operator is lost.
  function mirrorAt(own: Omit<Site, 'config'>): Site {
    const url = places.filter((other) => other !== own).map((other) => other.url);
    const mirrored = mapChains(chains, (chain, name) => ({
      ...chain,
      mirror: { url, verifierKey: chainKeys[name] ?? '', pollMs },
    }));
    return writeSite({
      ...own,
      config: { witness: { name: `mirror.example/${own.name}` }, chains: mirrored },
    });
  }
  const mirrors = [mirrorAt(places[1]), mirrorAt(places[2]), mirrorAt(places[3])] as const;
  const witnesses = await Promise.all(
    mirrors.map(async (site) => {
      const { witness } = await keysOf(root, site);
      return `witness ${site.name} ${witness?.verifierKey} ${site.url}/witness\n`;
    }),
  );
  const policy = `${witnesses.join('')}group two-of-three 2 m1 m2 m3\nquorum two-of-three\n`;
  writeFileSync(policyFile, policy);
  return { operator, mirrors, verifierKey: chainKeys.main ?? '', policy };
}

export function writeSite(site: Site): Site {
  mkdirSync(site.directory, { recursive: true });
  writeFileSync(join(site.directory, 'pawl.yaml'), JSON.stringify(site.config, null, 2));
  return site;
}

async function keysOf(root: string, { directory }: Site): Promise<Keys> {
  const command = [join(root, 'dist/cli.js'), 'key', '--data', 'data', '--json'];
  const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: directory });
  return JSON.parse(stdout) as Keys;
}

function mapChains(chains: Chains, change: (chain: ChainConfig, name: string) => ChainConfig): Chains {
  return Object.fromEntries(Object.entries(chains).map(([name, chain]) => [name, change(chain, name)]));
}
