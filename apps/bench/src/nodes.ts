import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigInput } from '@pawl/node';
import type { Etcd } from './etcd';
import { startPawl, type Pawl } from './pawl';
import { freePort, makeDirectory } from './processes';

const NODES = 3;

/** The members of one cluster. */
export class Nodes {
  readonly all: Pawl[] = [];

  private constructor(
    private readonly etcd: Etcd,
    private readonly keyFile: string,
    private readonly config: ConfigInput,
  ) {}

  static async start(etcd: Etcd, config: ConfigInput = {}): Promise<Nodes> {
    const keyFile = join(makeDirectory(), 'key.pem');
    writeFileSync(
      keyFile,
      generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }),
    );
    const nodes = new Nodes(etcd, keyFile, config);
    while (nodes.all.length < NODES) nodes.all.push(await nodes.startOne(String(await freePort())));
    return nodes;
  }

  async leader(): Promise<Pawl> {
    for (; ; await sleep(50))
      for (const node of this.all)
        if ((await node.client().node.status()).cluster?.role === 'leader') return node;
  }

  async catchUp(): Promise<void> {
    const offsetOf = async (node: Pawl): Promise<number> =>
      (await node.client().node.status()).watermarks.low;
    const offset = await offsetOf(await this.leader());
    for (const node of this.all) while ((await offsetOf(node)) < offset) await sleep(20);
  }

  async heldByAll(): Promise<number> {
    return Math.min(...(await Promise.all(this.all.map(async (node) => (await node.client().info()).size))));
  }

  async restart(node: Pawl): Promise<void> {
    this.all[this.all.indexOf(node)] = await this.startOne(new URL(node.url).port, node.directory);
    await this.catchUp();
  }

  /** Audits a standby, and compares the others with it. */
  async verify(txs: number): Promise<void> {
    const leader = await this.leader();
    await leader.catchUp();
    await this.catchUp();
    await this.all.find((node) => node !== leader)?.verify(txs);
    const checkpoints = await Promise.all(
      this.all.map(async (node) => (await node.client().checkpoint()).text),
    );
    if (new Set(checkpoints).size !== 1) throw new Error('The nodes show different checkpoints');
  }

  async stop(): Promise<void> {
    for (const node of this.all) await node.stop();
  }

  private startOne(port: string, directory?: string): Promise<Pawl> {
    const { etcd, keyFile } = this;
    const config = {
      ...this.config,
      keyFile,
      cluster: { ...this.config.cluster, etcd: etcd.urls, advertise: `http://127.0.0.1:${port}` },
    };
    return startPawl({ config, args: ['--port', port], directory });
  }
}
