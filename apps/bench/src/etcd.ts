import { join } from 'node:path';
import { Etcd3 } from 'etcd3';
import { drive, LONE, type Caller } from './load';
import { awaitOutput, end, freePort, makeDirectory, removeDirectory, start } from './processes';

export interface Etcd {
  readonly urls: readonly string[];
  /** The size of the largest member's database file. */
  bytes(): Promise<number>;
  /** The resident memory of the largest member. */
  memoryBytes(): Promise<number>;
  /** One caller puts a transaction's body at a time, straight to etcd's leader, with the library that Pawl uses. */
  medianPutMs(seconds: number): Promise<number>;
  stop(): Promise<void>;
}

/** Three members of the `etcd` on PATH, on loopback, set up as docs/cluster.md says. */
export async function startEtcd(): Promise<Etcd> {
  const directory = makeDirectory();
  const address = async (): Promise<string> => `http://127.0.0.1:${await freePort()}`;
  const members = await Promise.all(
    ['a', 'b', 'c'].map(async (name) => ({ name, url: await address(), peer: await address() })),
  );
  const children = members.map(({ name, url, peer }) =>
    start('etcd', [
      '--snapshot-count=1000',
      `--name=${name}`,
      `--data-dir=${join(directory, name)}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=${members.map((each) => `${each.name}=${each.peer}`).join()}`,
    ]),
  );
  await Promise.all(children.map((child) => awaitOutput(child, /ready to serve client requests/)));

  const urls = members.map(({ url }) => url);
  async function metricOfEach(name: string): Promise<number[]> {
    const pages = await Promise.all(urls.map(async (url) => (await fetch(`${url}/metrics`)).text()));
    return pages.map((page) => Number(new RegExp(`^${name} (\\S+)`, 'm').exec(page)?.[1]));
  }

  return {
    urls,
    bytes: async () => Math.max(...(await metricOfEach('etcd_mvcc_db_total_size_in_bytes'))),
    memoryBytes: async () => Math.max(...(await metricOfEach('process_resident_memory_bytes'))),
    async medianPutMs(seconds) {
      const leader = (await metricOfEach('etcd_server_is_leader')).indexOf(1);
      const client = new Etcd3({ hosts: urls[leader] ?? '' });
      const put: Caller = ([value]) => client.kv.put({ key: Buffer.from('bare put'), value });
      const target = { callers: async () => [put], catchUp: async () => undefined };
      try {
        return (await drive(target, LONE, { seconds })).p50Ms;
      } finally {
        client.close();
      }
    },
    async stop() {
      for (const child of children) await end(child, 'SIGKILL');
      removeDirectory(directory);
    },
  };
}
