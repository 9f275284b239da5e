import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, type Chain } from '@pawl/client';
import type { ConfigInput } from '@pawl/node';
import type { NodeStatus } from '@pawl/protocol';
import { scratchDirectory } from './cleanup';
import { ETCD_ENV, ETCD_USER, startEtcd, type EtcdOptions, type TestEtcd } from './etcd';
import { eventually } from './eventually';
import { sparePort } from './ports';
import { runPawl, startServer, type Server } from './process';
import { startProxy, type TcpProxy } from './tcp-proxy';

export const ADMIN_TOKEN = 'the-admin-token-of-every-node';
const LEASE_SECONDS = 4;
/** For a busy machine. An idle one needs a fraction. */
export const PATIENCE_MS = 60_000;

export function writeKey(): string {
  const path = join(scratchDirectory(), 'key.pem');
  writeFileSync(path, generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
  return path;
}

/** One `pawl serve` process with its own directory, port, and way to each member of etcd. */
export class ClusterNode {
  readonly data = join(scratchDirectory(), 'data');
  readonly url: string;
  server: Server | null = null;

  constructor(
    readonly port: number,
    readonly proxies: readonly TcpProxy[],
    public config: ConfigInput,
  ) {
    this.url = `http://127.0.0.1:${port}`;
  }

  async start({
    args = [],
    env = {},
    cli,
  }: { args?: string[]; env?: Record<string, string>; cli?: string } = {}): Promise<this> {
    const { data, port } = this;
    const file = `${data}.yaml`;
    writeFileSync(file, JSON.stringify(this.config));
    const options = {
      args: ['--config', file, ...args],
      env: { PAWL_ADMIN_TOKEN: ADMIN_TOKEN, ...ETCD_ENV, ...env },
    };
    this.server = await startServer({ data, port, cli, ...options });
    return this;
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null | undefined> {
    const { server } = this;
    this.server = null;
    return (await server?.kill(signal))?.code;
  }

  client(chain?: string): Chain {
    return connect({ url: this.url, chain, adminToken: ADMIN_TOKEN, retryForMs: PATIENCE_MS });
  }

  async get<T>(path: string, timeoutMs = 5000): Promise<T> {
    const response = await fetch(this.url + path, { signal: AbortSignal.timeout(timeoutMs) });
    if (!response.ok) throw new Error(`${this.url}${path}: ${await response.text()}`);
    return (await response.json()) as T;
  }

  /** One request, with no retry and no redirect. */
  post(path: string, body?: string): Promise<Response> {
    return fetch(this.url + path, { method: 'POST', body, redirect: 'manual' });
  }

  async trouble(): Promise<string | null | undefined> {
    return (await this.status()).cluster?.trouble;
  }

  status(): Promise<NodeStatus> {
    return this.get('/v1/status');
  }

  cutOff(): void {
    for (const proxy of this.proxies) proxy.hold();
  }

  reconnect(): void {
    for (const proxy of this.proxies) proxy.release();
  }
}

/** Nodes that share a key, a config and an etcd. */
export class TestCluster {
  readonly nodes: ClusterNode[] = [];
  readonly keyFile = writeKey();

  constructor(
    readonly etcd: TestEtcd,
    private readonly config: ConfigInput = {},
  ) {}

  /** A node that is not yet started. */
  async add(own: ConfigInput = {}): Promise<ClusterNode> {
    const port = await sparePort();
    const proxies = await Promise.all(this.etcd.members.map((member) => startProxy(member.port)));
    const cluster = {
      etcd: proxies.map((proxy) => `http://127.0.0.1:${proxy.port}`),
      name: 'test',
      advertise: `http://127.0.0.1:${port}`,
      leaseSeconds: LEASE_SECONDS,
      ...this.config.cluster,
      ...own.cluster,
    };
    const node = new ClusterNode(port, proxies, { keyFile: this.keyFile, ...this.config, ...own, cluster });
    this.nodes.push(node);
    return node;
  }

  async start(count: number): Promise<ClusterNode[]> {
    return Promise.all(Array.from({ length: count }, async () => (await this.add()).start()));
  }

  get running(): ClusterNode[] {
    return this.nodes.filter(({ server }) => server);
  }

  client(): Chain {
    const url = this.nodes.map((node) => node.url);
    return connect({ url, adminToken: ADMIN_TOKEN, retryForMs: PATIENCE_MS, silenceMs: 2000 });
  }

  /** Waits for one that takes commands. */
  leader(among = this.running): Promise<ClusterNode> {
    const ifLeading = async (node: ClusterNode): Promise<ClusterNode> => {
      const { cluster, readOnly } = await node.status();
      if (cluster?.role !== 'leader' || readOnly) throw new Error(`${node.url}: ${JSON.stringify(cluster)}`);
      return node;
    };
    return eventually(() => Promise.any(among.map(ifLeading)), PATIENCE_MS);
  }

  /** Waits until every running node holds the same events, and all their blocks are final. */
  converge(): Promise<void> {
    return eventually(async () => {
      const statuses = await Promise.all(this.running.map((node) => node.status()));
      expect(new Set(statuses.flatMap(({ watermarks: { high, low } }) => [high, low])).size).toBe(1);
      for (const { heads } of statuses[0]?.chains ?? [])
        expect(heads.crossFinalized).toEqual(heads.localUnsafe);
    }, PATIENCE_MS);
  }

  /** Stops the nodes, replays each directory from genesis, and gives the state that they all came to. */
  async replayAll(): Promise<Record<string, { size: number }>> {
    await this.converge();
    const nodes = this.running;
    await Promise.all(nodes.map((node) => node.stop()));
    const reports = await Promise.all(
      nodes.map(async ({ data }) => {
        const { stdout } = await runPawl(['replay', '--data', data, '--json']);
        return JSON.parse(stdout) as { chains: Record<string, { size: number }> };
      }),
    );
    const chains = reports[0]?.chains ?? {};
    // The pruner may still have been at work, so only the chains are compared, and not the offsets.
    for (const report of reports)
      expect(report).toMatchObject({ ok: true, problems: [], chains: withoutArchive(chains) });
    return chains;
  }
}

/** A cluster on one member of etcd that asks for a password. */
export async function guardedCluster(config: ConfigInput = {}, options?: EtcdOptions): Promise<TestCluster> {
  const etcd = await startEtcd({ size: 1, ...options });
  await etcd.turnOnAuth();
  return new TestCluster(etcd, { ...config, cluster: { ...ETCD_USER, ...config.cluster } });
}

function withoutArchive(chains: object): object {
  return JSON.parse(
    JSON.stringify(chains, (key, value: unknown) => (key === 'archivedTo' ? undefined : value)),
  ) as object;
}
