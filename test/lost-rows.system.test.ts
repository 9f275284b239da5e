// A read that seeks finds the next row, whichever that is. With one row lost, it must not answer from a neighbour.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pack, Space, under } from '@pawl/journal';
import { startNode } from 'pawl';
import { connect } from 'pawl/client';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { addBlocks, EAGER, tamper } from './support/history';

const APP =
  "export default { name: 'a', version: '1', execute: (tx, ctx) => void ctx.emit('seen', tx.index) };";
const row = (table, ...parts) => pack(Space.projections, Buffer.from(table), 'main', ...parts);

async function start(data, main) {
  const node = await startNode({ data, config: { chains: { main } }, http: { port: 0 }, logLevel: 'silent' });
  onTestEnd(() => node.close());
  return node;
}

/** Four batches and blocks of ten after genesis, and then the first row under `prefix` gone behind valid checksums. */
async function without(prefix, settings = { settlement: EAGER.settlement }) {
  const [data, app] = [scratchDirectory(), join(scratchDirectory(), 'app.mjs')];
  writeFileSync(app, APP);
  const whole = await start(data, { ...settings, app });
  await addBlocks(whole.chain(), 4);
  const [first] = (await whole.chain().txs()).txs;
  if (settings.archive)
    await eventually(async () => expect((await whole.chain().info()).archivedTo).toBeGreaterThan(0));
  await whole.close();
  await tamper(data, async (reader) => {
    for await (const { key } of reader.scan(under(prefix), { limit: 1 })) return [{ kind: 'delete', key }];
    throw new Error('There is no such row');
  });
  return { node: await start(data, { settlement: EAGER.settlement, app }), id: first.id };
}

test.each([
  ['the batch of transaction 0', row('A', 10), (chain, id) => chain.tx(id)],
  ['the block of transaction 0', row('B', 10), (chain, id) => chain.tx(id)],
  ['the receipt of transaction 0', row('x'), (chain, id) => chain.tx(id)],
  ['batch 4', row('a', 4), (chain) => chain.batches()],
  ['log 3 of block 2', row('l', 2, 3), (chain) => chain.logs()],
])('an index that lacks %s stops the node, and gives no other answer', async (what, key, ask) => {
  const { node, id } = await without(key);
  await expect(ask(node.chain(), id)).rejects.toThrow(`The index of "main" lacks ${what}`);
  await expect(node.closed).rejects.toThrow('pawl replay --rebuild');
});

test('a backup does not leave out an archive file whose row is lost', async () => {
  const { node } = await without(pack(Space.segments, 'main'), EAGER);
  async function download() {
    const { admin } = connect({ url: node.url, token: node.adminToken, retryForMs: 0 });
    for await (const piece of admin.backup()) void piece;
  }
  await expect(download()).rejects.toThrow();
  await expect(node.closed).rejects.toThrow(/list of the archive files of "main" is not whole/);
});
