import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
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
  /** Keys under a prefix. */
  keys(prefix: string): Promise<string[]>;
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
        'initial-cluster': peers.map((each, j) => `etcd${j}=${each}`).join(),
      };
      const all = [...Object.entries(flags).map(([name, value]) => `--${name}=${value}`), ...args];
      return { url, port, ...processOf(all), wipe: () => rmSync(flags['data-dir'], { recursive: true }) };
    }),
  );
  const urls = members.map(({ url }) => url);

  async function ctl(...command: string[]): Promise<string> {
    const all = [`--endpoints=${urls.join()}`, ...ctlArgs, ...command];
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
