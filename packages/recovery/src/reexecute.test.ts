import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '../../../test/support/cleanup';
import { caughtUp, startMirror, startServed } from '../../../test/support/mirrors';
import { contentsOf } from '../../../test/support/history';
import { startTestNode } from '../../../test/support/node';
import { reexecute } from './index';

function appFile({ version = '1', step = 'ctx.params.step', hang = 'for (;;);', start = 100 } = {}) {
  const file = join(scratchDirectory(), 'app.mjs');
  writeFileSync(
    file,
    `export default {
      name: 'sum', version: '${version}',
      genesis: (ctx) => ctx.set('sum', ${start}),
      migrate: (ctx, from) => ctx.set('from', from),
      async execute(tx, ctx) {
        const [verb, block] = tx.text().split(' ');
        const sum = (await ctx.get('sum')) + ${step};
        ctx.set('sum', sum);
        ctx.useGas(1);
        ctx.emit('sum', sum);
        const ref = { chain: 'main', block: Number(block), logIndex: 0 };
        if (verb === 'hang') { ${hang} }
        if (verb === 'consume') return ctx.consume(ref);
        if (verb === 'try') return ctx.consume(ref).catch(() => 'not there');
        return [ctx.block, await ctx.list('')];
      },
    };`,
  );
  return file;
}

async function runBlocks(data, app, step, blocks) {
  const main = { app, params: { step }, block: { txTimeoutMs: 1000, timeMs: 3_600_000 } };
  const { chain, node } = await startTestNode({ data, config: { chains: { main } } });
  for (const bodies of blocks) {
    await chain.submitMany(bodies);
    await chain.flush();
  }
  await node.close();
}

const again = (data, app) => reexecute(data, { chain: 'main', app });

test('a true timeout stands, logs and params are those of the time, and nothing is written', async () => {
  const data = scratchDirectory();
  await runBlocks(data, appFile(), 1, [['a', 'hang', 'b', 'consume 2', 'try 2', 'c'], ['d']]);
  await runBlocks(data, appFile(), 5, [['consume 1', 'try 1', 'e']]);
  const before = contentsOf(data);
  expect(await again(data, appFile())).toMatchObject({
    ok: true,
    executed: 9,
    takenFromJournal: 1,
    otherVersions: [],
    differences: [],
  });
  // To an app that does not hang, the same journal shows an operator who has dropped a transaction.
  const app = appFile({ hang: '' });
  expect(await again(data, app)).toMatchObject({
    ok: false,
    differences: [{ index: 1, stored: { receipt: { code: 'timeout' } }, now: { receipt: { code: null } } }],
  });
  expect(await reexecute(data, { chain: 'main', app, accept: [1] })).toMatchObject({
    ok: true,
    takenFromJournal: 1,
  });
  expect(contentsOf(data)).toEqual(before);
});

test.each(['not_yet', 'no_such_log'])('a %s that the app never asked for is a difference', async (code) => {
  const data = scratchDirectory();
  const ask = `return ctx.consume({ chain: '${code === 'not_yet' ? 'main' : 'nowhere'}', block: 9, logIndex: 0 });`;
  await runBlocks(data, appFile({ hang: ask }), 1, [['hang']]);
  expect(await again(data, appFile({ hang: '' }))).toMatchObject({
    ok: false,
    differences: [{ index: 0, stored: { receipt: { code } } }],
  });
});

test('it names the blocks of another version, and the first result that differs', async () => {
  const data = scratchDirectory();
  const second = { version: '2', step: '2' };
  await runBlocks(data, appFile(), 1, [['a'], ['b']]);
  await runBlocks(data, appFile(second), 1, [['c', 'd', 'e']]);

  expect(await again(data, appFile(second))).toMatchObject({
    ok: true,
    otherVersions: [{ start: 0, end: 3, app: { version: '1' } }],
    differences: [{ index: 0, ranUnder: { version: '1' } }],
  });
  const { ok, differences } = await again(data, appFile({ ...second, step: '(tx.index === 3 ? 7 : 2)' }));
  expect([ok, differences.at(-1)]).toMatchObject([
    false,
    { block: 3, index: 3, stored: { writes: { sum: 106 } }, now: { writes: { sum: 111 } } },
  ]);
  expect(await again(data, appFile({ start: 0 }))).toMatchObject({
    ok: false,
    differences: [{ block: 0, index: null }],
  });
  expect(await again(data, appFile({ version: '3', step: '9' }))).toMatchObject({
    ok: false,
    differences: [{ index: 0 }],
  });
});

test('it does not pass a directory whose blocks were all copied without the app', async () => {
  const app = appFile();
  const operator = await startServed({ config: { chains: { main: { app, params: { fee: 1 } } } } });
  await operator.chain.submit('a');
  const mirror = await startMirror(operator.url);
  await caughtUp(mirror, operator);
  await mirror.node.close();
  expect(await again(mirror.data, app)).toMatchObject({ ok: false, executed: 0, differences: [] });
});
