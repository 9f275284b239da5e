import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestEnd, scratchDirectory } from './cleanup';
import { eventually } from './eventually';
import { sparePort } from './ports';

export interface EtcdOptions {
  readonly size?: number;
  readonly scheme?: 'http' | 'https';
  /** More arguments for `etcd`, and for `etcdctl`. */
  readonly args?: readonly string[];
  readonly ctlArgs?: readonly string[];
}

export interface EtcdMember {
  readonly url: string;
  readonly port: number;
  start(): void;
  kill(): Promise<void>;
  wipe(): void;
}

export interface TestEtcd {
  readonly members: readonly EtcdMember[];
  readonly urls: string[];
  ctl(...args: string[]): Promise<string>;
  /** Resolves once it has a quorum. */
  ready(): Promise<void>;
  /** The member that leads etcd itself. */
  leader(): Promise<EtcdMember>;
  /** Makes a user that may write under /pawl/test/. From then on `ctl` runs as root. */
  turnOnAuth(): Promise<void>;
  /** Writes one key again and again, as a neighbour might that never compacts, until etcd raises NOSPACE. */
  fill(): Promise<void>;
  /** Keys under a prefix. */
  keys(prefix: string): Promise<string[]>;
}

/** The settings of a node that logs in as the user that `turnOnAuth` makes, and the environment that they need. */
export const ETCD_USER = { username: 'pawl', passwordEnv: 'ETCD_PASSWORD' };
export const ETCD_ENV = { ETCD_PASSWORD: 'the-password' };

/** Arguments for `etcd` that make it hand out JWTs, with which it keeps no list of tokens. */
export function jwtArgs(): string[] {
  const key = join(scratchDirectory(), 'jwt.pem');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(key, privateKey.export({ type: 'sec1', format: 'pem' }));
  return [`--auth-token=jwt,priv-key=${key},sign-method=ES256,ttl=1h`];
}

/** Real etcd members on loopback, for the current test. */
export async function startEtcd(options: EtcdOptions = {}): Promise<TestEtcd> {
  const { size = 3, scheme = 'http', args = [], ctlArgs = [] } = options;
  const directory = scratchDirectory();
  const peers = await Promise.all(
    Array.from({ length: size }, async () => `http://127.0.0.1:${await sparePort()}`),
  );
  const members = await Promise.all(
    peers.map(async (peer, i) => {
      const port = await sparePort();
      const url = `${scheme}://127.0.0.1:${port}`;
      const flags = {
        name: `etcd${i}`,
        'data-dir': join(directory, `etcd${i}`),
        'listen-client-urls': url,
        'advertise-client-urls': url,
        'listen-peer-urls': peer,
        'initial-advertise-peer-urls': peer,
        'bcrypt-cost': 4,
        'initial-cluster': peers.map((each, j) => `etcd${j}=${each}`).join(),
      };
      const all = [...Object.entries(flags).map(([name, value]) => `--${name}=${value}`), ...args];
      return { url, port, ...processOf(all), wipe: () => rmSync(flags['data-dir'], { recursive: true }) };
    }),
  );
  const urls = members.map(({ url }) => url);
  let asRoot: string[] = [];

  async function ctl(...command: string[]): Promise<string> {
    const all = [`--endpoints=${urls.join()}`, ...ctlArgs, ...asRoot, ...command];
    return (await promisify(execFile)('etcdctl', all, { maxBuffer: 2 ** 28 })).stdout;
  }

  const etcd: TestEtcd = {
    members,
    urls,
    ctl,
    ready: () => eventually(async () => void (await ctl('get', 'anything', '--command-timeout=1s')), 40_000),
    leader: () =>
      eventually(async () => {
        const rows = (await ctl('endpoint', 'status')).split('\n').map((line) => line.split(', '));
        const url = rows.find((row) => row[4] === 'true')?.[0];
        return (
          members.find((member) => member.url === url) ?? Promise.reject(new Error('etcd has no leader'))
        );
      }),
    async turnOnAuth() {
      for (const command of [
        'user add root:root-password',
        'user grant-role root root',
        'role add pawl',
        'role grant-permission pawl --prefix=true readwrite /pawl/test/',
        `user add pawl:${ETCD_ENV.ETCD_PASSWORD}`,
        'user grant-role pawl pawl',
        'auth enable',
      ])
        await ctl(...command.split(' '));
      asRoot = ['--user=root:root-password'];
    },
    fill: () =>
      eventually(
        () => expect(ctl('put', 'ballast', 'x'.repeat(120_000))).rejects.toThrow('database space exceeded'),
        60_000,
      ),
    keys: async (prefix) => (await ctl('get', '--prefix', '--keys-only', prefix)).split('\n').filter(Boolean),
  };
  for (const member of members) member.start();
  await etcd.ready();
  return etcd;
}

function processOf(args: readonly string[]): Pick<EtcdMember, 'start' | 'kill'> {
  let child: ChildProcess | null = null;
  async function kill(): Promise<void> {
    if (child?.kill('SIGKILL')) await once(child, 'exit');
    child = null;
  }
  onTestEnd(kill);
  return { kill, start: () => void (child = spawn('etcd', args, { stdio: 'ignore' })) };
}
