import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FORMAT_VERSION } from '@pawl/journal';
import { connect } from 'pawl/client';
import { naiveStateTree } from '../packages/protocol/src/fixtures/naive-state-tree';
import { scratchDirectory } from './support/cleanup';
import { sparePort } from './support/ports';
import { runPawl, startServer } from './support/process';

const FIXTURES = join(__dirname, 'fixtures');
const FORMATS = readdirSync(FIXTURES).filter((name) => name.startsWith('format-'));

test("today's format has a fixture", () => {
  expect(FORMATS).toContain(`format-${FORMAT_VERSION}`);
});

test.each(FORMATS)('a directory of %s, with archives and a pending block, opens whole', async (format) => {
  const data = join(scratchDirectory(), 'data');
  cpSync(join(FIXTURES, format, 'data'), data, { recursive: true });
  const answers = JSON.parse(readFileSync(join(FIXTURES, format, 'answers.json'), 'utf8'));
  expect(answers.chains[0].archivedTo).toBeGreaterThan(0);
  expect(await runPawl(['replay', '--data', data])).toMatchObject({ code: 0 });

  const server = await startServer({ data, args: ['--config', join(FIXTURES, format, 'pawl.yaml')] });
  const [main, posted, l1] = answers.chains.map(({ name }) => connect({ url: server.url, chain: name }));
  expect(await Promise.all([main, posted, l1].map((chain) => chain.info()))).toMatchObject(answers.chains);
  expect((await main.txs()).txs).toMatchObject(answers.txs);
  expect((await main.batches()).batches).toMatchObject(answers.batches);
  for (const block of [...answers.blocks, answers.pending]) {
    expect(await main.block(block.number, { receipts: true, diff: true })).toMatchObject(block);
  }
  expect((await main.listState({ limit: 1000 })).entries).toEqual(answers.state);
  expect({ heads: await l1.heads(), logs: await l1.logs() }).toMatchObject(answers.followed);
  expect(await posted.heads()).toMatchObject(answers.posted);
  // Format 1 had no proofs of results.
  if (answers.proofs) {
    const { state, receipt } = answers.proofs;
    await main.blockLog.checkpoint({ since: state.logProof.slice(state.logProof.indexOf('\n\n') + 2) });
    expect(await main.proveReceipt(receipt.receipt.id)).toEqual({ ...receipt, logProof: expect.any(String) });
    const { root } = naiveStateTree(Object.fromEntries(answers.state.map(({ key, value }) => [key, value])));
    expect(await main.proveState(state.key, { minBlock: answers.pending.number })).toMatchObject({
      value: state.value,
      stateRoot: root,
    });
  }

  const again = await main.submitMany(answers.txs.map(({ body }) => Buffer.from(body, 'base64')));
  expect(again).toEqual(answers.txs.map(({ index, id }) => ({ index, id, duplicate: true })));
  expect(await main.submit('set new 1', { wait: 'finalized' })).toMatchObject({ index: answers.txs.length });
  expect(
    await runPawl(['verify', '--url', server.url, '--key', answers.chains[0].verifierKey]),
  ).toMatchObject({ code: 0 });
  await server.kill('SIGTERM');
  expect(await runPawl(['replay', '--data', data, '--rebuild'])).toMatchObject({ code: 0 });
});

test('a directory of format 2 keeps its cosignatures, and what it cosigned as a witness', async () => {
  const folder = scratchDirectory();
  cpSync(join(FIXTURES, 'format-2/witnessed'), folder, { recursive: true });
  const [data, port] = [join(folder, 'data'), await sparePort()];
  const answers = JSON.parse(readFileSync(join(folder, 'answers.json'), 'utf8'));
  const policy = `witness self ${answers.witness.verifierKey} http://127.0.0.1:${port}/witness\nquorum self\n`;
  writeFileSync(join(folder, 'witnesses.txt'), policy);
  expect(await runPawl(['replay', '--data', data])).toMatchObject({ code: 0 });

  const { url } = await startServer({ cwd: folder, data, port });
  const chain = connect({ url });
  expect((await chain.node.status()).witness).toEqual(answers.witness);
  for (const [path, note] of Object.entries(answers.witnessed))
    expect(await (await fetch(`${url}/v1/chains/main/${path}?witnessed=true`)).text()).toBe(note);
  expect(await chain.submit('new', { wait: 'finalized' })).toMatchObject({ status: 'finalized' });
});

test("a mirror's directory of format 2 serves its copy, and takes over with the chain's key", async () => {
  const data = join(scratchDirectory(), 'data');
  cpSync(join(FIXTURES, 'format-2/mirrored/data'), data, { recursive: true });
  const answers = JSON.parse(readFileSync(join(FIXTURES, 'format-2/answers.json'), 'utf8'));
  expect(await runPawl(['replay', '--data', data])).toMatchObject({ code: 0 });

  cpSync(join(FIXTURES, 'format-2/data/key.pem'), join(data, 'key.pem'));
  const { url } = await startServer({
    data,
    args: ['--config', join(FIXTURES, 'format-2/pawl.yaml'), '--accept-fork'],
  });
  const chain = connect({ url, verifierKey: answers.chains[0].verifierKey });
  for (const block of answers.blocks)
    expect(await chain.block(block.number, { receipts: true, diff: true })).toMatchObject(block);
  expect((await chain.listState({ limit: 1000 })).entries).toEqual(answers.state);
  expect(await chain.submit('set new 1', { wait: 'finalized' })).toMatchObject({ index: answers.txs.length });
});
