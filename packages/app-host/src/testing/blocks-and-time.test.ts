import { testApp } from './test-app';

const START = 1_700_000_000_000;

const app = {
  name: 'all',
  version: '1',
  async check(tx, ctx) {
    const { sender, nonce, priority, bad } = tx.json();
    if (bad) throw new Error('bad');
    return sender ? { sender, nonce, priority, nextNonce: (await ctx.get(sender)) ?? 0 } : { priority };
  },
  execute(tx, ctx) {
    const { sender, nonce, name = '', gas = 0, timers = {} } = tx.json();
    ctx.useGas(gas);
    if (sender) ctx.set(sender, nonce + 1);
    for (const [key, ms] of Object.entries(timers)) ctx.schedule(key, START + ms);
    return [name, ctx.block.number];
  },
  onTimer({ key, at }, ctx) {
    if (key === 'tick') ctx.schedule(key, at + 100);
    if (key === 'loop') ctx.schedule(key, at);
    return [key, ctx.block.timestamp - START];
  },
  onLog: (log) => log,
  queries: {
    nonce: ({ sender = 'a' }, ctx) => ctx.get(sender),
    fails: () => Promise.reject(new Error('no')),
  },
};
const outputs = async (receipts) => (await receipts).map(({ output }) => output.join(' '));

test('block orders as a mempool would, and leaves out what a mempool would not sequence', async () => {
  const chain = await testApp(app);
  await chain.submit({ name: 'known' });
  const refusals = {};
  const receipts = chain.block(
    [
      { name: 'a1', sender: 'a', nonce: 1, priority: 9 },
      { name: 'low' },
      { name: 'a0', sender: 'a', nonce: 0 },
      { name: 'high', priority: 1 },
      { name: 'rival', sender: 'a', nonce: 0 },
      { name: 'gap', sender: 'a', nonce: 3 },
      { name: 'refused', bad: true },
      { name: 'known' },
      { name: 'low' },
    ],
    ({ code }, position) => (refusals[position] = code),
  );
  expect(await outputs(receipts)).toEqual(['high 2', 'low 2', 'a0 2', 'a1 2']);
  expect(refusals).toEqual({ 4: 'conflict', 5: 'not_yet', 6: 'rejected' });
});

test('what does not fit the gas of a block goes on in the next', async () => {
  const chain = await testApp(app, { maxGas: 10 });
  expect(await outputs(chain.block(['a', 'b', 'c'].map((name) => ({ name, gas: 4 }))))).toEqual([
    'a 1',
    'b 1',
    'c 2',
  ]);
});

test('advance fires each timer at its own time, those that a hook sets too', async () => {
  const chain = await testApp(app);
  await chain.submit({ timers: { once: 250, tick: 100 } });
  expect(await chain.advance(99)).toEqual([]);
  expect(await outputs(chain.advance(201))).toEqual(['tick 100', 'tick 200', 'once 250', 'tick 300']);
  expect(await chain.list('')).toEqual([]);
  await expect(chain.advance(-1)).rejects.toThrow('whole number');
});

test('advance ends although a timer sets itself for now', async () => {
  const chain = await testApp(app);
  await chain.submit({ timers: { loop: 0 } });
  expect((await chain.advance(3_600_000)).length).toBeLessThan(2500);
});

test('deliver runs onLog once for each log', async () => {
  const chain = await testApp(app);
  const evm = { chain: 'l1', block: 7, logIndex: 2, origin: '0xab', topics: ['0x01'], data: '0x' };
  expect(await chain.deliver(evm)).toMatchObject({ output: evm, consumed: [{ chain: 'l1', block: 7 }] });
  expect((await chain.deliver(evm)).reason).toContain('delivered already');
  for (const block of [1, 2])
    expect((await chain.deliver({ chain: 'east', topic: 'a', data: null })).output).toMatchObject({ block });
});

test('query gives the result, or the error that a caller would get', async () => {
  const chain = await testApp(app);
  await chain.submit({ sender: 'a', nonce: 0 });
  expect([await chain.query('nonce'), await chain.query('nonce', { sender: 'b' })]).toEqual([1, null]);
  await expect(chain.query('fails')).rejects.toMatchObject({ code: 'rejected', detail: 'no' });
  await expect(chain.query('toString')).rejects.toMatchObject({ code: 'not_found' });
});
