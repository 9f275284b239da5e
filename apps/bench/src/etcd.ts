import { join } from 'node:path';
import { awaitOutput, end, freePort, makeDirectory, removeDirectory, start } from './processes';

export interface Etcd {
  readonly urls: readonly string[];
  /** The size of the largest member's database file. */
  bytes(): Promise<number>;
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

  async function bytesAt(url: string): Promise<number> {
    const metrics = await (await fetch(`${url}/metrics`)).text();
    return Number(/^etcd_mvcc_db_total_size_in_bytes (\S+)/m.exec(metrics)?.[1]);
  }

  const urls = members.map(({ url }) => url);
  return {
    urls,
    bytes: async () => Math.max(...(await Promise.all(urls.map(bytesAt)))),
    async stop() {
      for (const child of children) await end(child, 'SIGKILL');
      removeDirectory(directory);
    },
  };
}
