import { setTimeout as sleep } from 'node:timers/promises';
import { audit } from '@pawl/client';
import type { Batch, Block } from '@pawl/protocol';
import { onTestEnd } from './cleanup';
import { PATIENCE_MS, type ClusterNode, type TestCluster } from './cluster';
import { eventually } from './eventually';

const WRITERS = 3;
const TXS_PER_CALL = 10;
const PAUSE_MS = 20;

/** Keeps a cluster under load through the public client, and remembers all that any node said. */
export class Witness {
  /** By body, the index that was acknowledged. */
  readonly acknowledged = new Map<string, number>();
  /** By index, from one verified stream that has to last through every fault. */
  private readonly streamed: string[] = [];
  /** Each signed batch and block that some node showed, as `route/number hash`. */
  private readonly signed = new Set<string>();
  private readonly ended = new AbortController();
  private readonly errors: unknown[] = [];
  private readonly writers: Promise<void>[];
  private isWriting = true;

  constructor(private readonly cluster: TestCluster) {
    onTestEnd(() => this.ended.abort());
    const run = (work: Promise<void>): Promise<void> =>
      work.catch((error: unknown) => void (this.ended.signal.aborted || this.errors.push(error)));
    this.writers = Array.from({ length: WRITERS }, (_, writer) => run(this.write(writer)));
    void run(this.follow());
    for (const node of cluster.nodes) void run(this.watch(node));
  }

  /** Resolves once every writer could have had several more calls answered. */
  async seeProgress(): Promise<void> {
    const goal = this.acknowledged.size + 20 * WRITERS * TXS_PER_CALL;
    await eventually(
      () => expect(this.errors.length > 0 || this.acknowledged.size >= goal).toBe(true),
      PATIENCE_MS,
    );
    expect(this.errors).toEqual([]);
  }

  /** Ends the load, and checks the promises against what was seen. */
  async verify(): Promise<void> {
    const { cluster, acknowledged, streamed } = this;
    this.isWriting = false;
    await Promise.all(this.writers);
    const client = cluster.client();
    await client.admin.flush();
    await eventually(
      () => expect(this.errors.length > 0 || streamed.length >= acknowledged.size).toBe(true),
      PATIENCE_MS,
    );
    this.ended.abort();
    expect(this.errors).toEqual([]);

    // None lost, none moved, none doubled: in the order, and in the app's state.
    expect(new Map(streamed.map((body, index) => [body, index]))).toEqual(acknowledged);
    expect(streamed).toHaveLength(acknowledged.size);
    expect(await client.state('count')).toMatchObject({ value: acknowledged.size });

    // One history: whatever any node ever showed as signed is part of the one that verifies.
    await cluster.converge();
    const leader = await cluster.leader();
    expect(await audit({ url: leader.url })).toMatchObject({ size: acknowledged.size });
    expect(this.signed.size).toBeGreaterThan(4);
    for (const sighting of this.signed) {
      const [route] = sighting.split(' ');
      expect(`${route} ${(await leader.get<Batch | Block>(`/v1/chains/main/${route}`)).hash}`).toBe(sighting);
    }
    expect(await cluster.replayAll()).toMatchObject({ main: { size: acknowledged.size } });
  }

  private async write(writer: number): Promise<void> {
    const client = this.cluster.client();
    const { signal } = this.ended;
    for (let call = 0; this.isWriting; call++) {
      const bodies = Array.from({ length: TXS_PER_CALL }, (_, i) =>
        `${writer}/${call}/${i} `.padEnd(200, '.'),
      );
      for (const [i, result] of (await client.submitMany(bodies, { signal })).entries()) {
        if ('error' in result) throw new Error(result.error.detail);
        this.acknowledged.set(bodies[i] as string, result.index);
      }
      await sleep(PAUSE_MS);
    }
  }

  private async follow(): Promise<void> {
    for await (const tx of this.cluster.client().follow({ from: 0, signal: this.ended.signal }))
      this.streamed.push(Buffer.from(tx.body).toString());
  }

  private async watch(node: ClusterNode): Promise<void> {
    while (!this.ended.signal.aborted) {
      for (const route of ['batches', 'blocks']) {
        const latest = await node.get<Batch | Block>(`/v1/chains/main/${route}/latest`).catch(() => null);
        if (latest) this.signed.add(`${route}/${latest.number} ${latest.hash}`);
      }
      await sleep(50);
    }
  }
}
