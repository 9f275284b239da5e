import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineApp } from '@pawl/app-host';
import { openRocksStore, withSnapshot, type Reader, type Write } from '@pawl/journal';
import type { ConfigInput, NodeChain } from '@pawl/node';
import { startAppNode, type AppNodeOptions } from './app-node';
import { scratchDirectory } from './cleanup';
import { eventually } from './eventually';
import type { TestNode } from './node';

type ChainInput = NonNullable<NonNullable<ConfigInput['chains']>[string]>;

export const TALLY = defineApp({
  name: 'tally',
  version: '1',
  async execute(tx, ctx) {
    const key = `key/${tx.index % 7}`;
    const count = Number((await ctx.get(key)) ?? 0) + 1;
    if (count % 5 === 0) ctx.delete(key);
    else ctx.set(key, count);
    ctx.emit('counted', { count });
    return count;
  },
});

/** Archives all that it may, as soon as it may. */
export const EAGER = {
  settlement: { finalizeAfterMs: 0 },
  archive: { keepBytes: 0, segmentBytes: 8000 },
} satisfies ChainInput;

export const bodiesOf = (start: number, count: number): string[] =>
  Array.from({ length: count }, (_, i) => `transaction ${start + i} `.padEnd(100, '.'));

export function startTally(main: ChainInput = {}, options: AppNodeOptions = {}): Promise<TestNode> {
  return startAppNode(TALLY, { idIndex: { spanBits: 5 }, ...options, config: { chains: { main } } });
}

/** Adds blocks of ten transactions, and waits until they are finalized. */
export async function addBlocks(chain: NodeChain, blocks: number): Promise<void> {
  for (let i = 0; i < blocks; i++) {
    const { size } = await chain.info();
    const last = (await chain.submitMany(bodiesOf(size, 10))).at(-1) as { id: string };
    await chain.flush();
    await chain.tx(last.id, { wait: 'finalized' });
  }
}

/** All that a chain serves about its past. */
export async function servedBy(
  chain: NodeChain,
): Promise<Record<'txs' | 'batches' | 'blocks' | 'states' | 'state' | 'proof', unknown>> {
  const { txs } = await chain.txs();
  const { number } = await chain.block('latest');
  return {
    txs,
    batches: await chain.batches(),
    blocks: await Promise.all(
      Array.from({ length: number + 1 }, (_, i) => chain.block(i, { receipts: true, diff: true })),
    ),
    states: await Promise.all(txs.filter(({ index }) => index % 9 === 0).map(({ id }) => chain.tx(id))),
    state: await chain.listState(),
    proof: await chain.inclusionProof(0, txs.length),
  };
}

export interface History {
  readonly data: string;
  readonly served: Awaited<ReturnType<typeof servedBy>>;
  readonly offset: number;
}

/** A crashed node's directory with 90 transactions: some in segments, some in tables and the last 30 in the log. */
export async function writeHistory(): Promise<History> {
  const { settlement } = EAGER;
  const first = await startTally(EAGER);
  await addBlocks(first.chain, 5);
  await eventually(async () => expect((await first.chain.info()).archivedTo).toBeGreaterThan(20));
  await first.node.close();
  const second = await startTally({ settlement }, { data: first.data });
  await addBlocks(second.chain, 1);
  await second.node.close();
  const { chain, node, crash, data } = await startTally({ settlement }, { data: first.data });
  await addBlocks(chain, 3);
  await node.log.journal.settled();
  const history = { data, served: await servedBy(chain), offset: node.log.journal.low };
  await crash();
  return history;
}

export function copyOf(data: string): string {
  const copy = scratchDirectory();
  cpSync(data, copy, { recursive: true });
  return copy;
}

/** Paths from the directory, in order. */
export function filesOf(data: string, pattern = /./): string[] {
  const names = readdirSync(data, { recursive: true }).map(String);
  return names.filter((name) => pattern.test(name) && statSync(join(data, name)).isFile()).sort();
}

export const contentsOf = (data: string): string[][] =>
  filesOf(data).map((name) => [name, readFileSync(join(data, name), 'base64')]);

/** Each takes a file, and how far into it to strike. */
export const DAMAGE = {
  flipped(file: string, fraction = 0.5): void {
    const bytes = readFileSync(file);
    const at = Math.floor(bytes.length * fraction);
    if (at < bytes.length) bytes.writeUInt8(bytes.readUInt8(at) ^ 0x10, at);
    writeFileSync(file, bytes);
  },
  truncated: (file: string, fraction = 0.5): void =>
    truncateSync(file, Math.floor(statSync(file).size * fraction)),
  removed: (file: string): void => rmSync(file),
};

/** Changes a store through RocksDB, so that every checksum holds. */
export async function tamper(data: string, change: (reader: Reader) => Promise<Write[]>): Promise<void> {
  const store = await openRocksStore(join(data, 'journal'), 'write');
  await store.commit(await withSnapshot(store, change));
  await store.close();
}
