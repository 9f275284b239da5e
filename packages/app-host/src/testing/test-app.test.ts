import { createHash } from 'node:crypto';
import { defineApp, type AppContext } from '../define-app';
import { testApp } from './test-app';

type Script = (ctx: AppContext) => unknown;

/** A chain whose transactions are functions. */
async function scripted(options = {}) {
  const scripts: Script[] = [];
  const chain = await testApp(
    defineApp({ name: 'scripted', version: '1', execute: (tx, ctx) => scripts[Number(tx.text())](ctx) }),
    options,
  );
  return { ...chain, run: (script: Script) => chain.submit(String(scripts.push(script) - 1)) };
}

const swallow = (action: () => unknown) => {
  try {
    action();
  } catch {
    // The app tries to carry on.
  }
};

test('a transaction sees its chain, block and params, and its receipt has its output, gas and logs', async () => {
  const chain = await scripted({ chain: 'game', params: { fee: 2 }, time: 50 });
  chain.setTime(70);
  const receipt = await chain.run(({ chain, origin, params, block, emit, useGas }) => {
    useGas(3);
    useGas(4);
    emit('a', { n: 1 });
    emit('b');
    return { chain, origin, params, block };
  });
  expect(receipt).toEqual({
    index: 0,
    id: createHash('sha256').update('0').digest('hex'),
    outcome: 'succeeded',
    code: null,
    reason: null,
    output: {
      chain: 'game',
      origin: 'pawl.test/game',
      params: { fee: 2 },
      block: { number: 1, timestamp: 70 },
    },
    gasUsed: 7,
    logs: [
      { logIndex: 0, topic: 'a', data: { n: 1 } },
      { logIndex: 1, topic: 'b', data: null },
    ],
    consumed: [],
  });
});

test('values are copies, and params cannot be changed', async () => {
  const chain = await scripted({ params: { list: [1] } });
  await chain.run(async (ctx) => {
    const value = { n: 1 };
    ctx.set('k', value);
    value.n = 2;
    (await ctx.get<{ n: number }>('k')).n = 3;
    swallow(() => (ctx.params.list as number[]).push(2));
  });
  expect((await chain.run(async (ctx) => [await ctx.get('k'), ctx.params])).output).toEqual([
    { n: 1 },
    { list: [1] },
  ]);
});

test('a throw undoes writes and logs back to the last savepoint', async () => {
  const chain = await scripted();
  const receipt = await chain.run((ctx) => {
    ctx.set('nonce', 1);
    ctx.emit('fee');
    ctx.savepoint();
    ctx.set('nonce', 2);
    ctx.set('paid', true);
    ctx.emit('paid');
    throw new Error('no\tmoney\n');
  });
  expect(receipt).toMatchObject({
    outcome: 'reverted',
    code: 'app',
    reason: 'no\tmoney\n',
    logs: [{ topic: 'fee' }],
  });
  expect(await chain.list('')).toEqual([{ key: 'nonce', value: 1 }]);
});

const cycle: Record<string, unknown> = {};
cycle.self = cycle;

test.each<[string, Script, string]>([
  ['a bigint', (ctx) => ctx.set('k', { n: 1n }), 'a bigint, at $.n'],
  ['NaN', (ctx) => ctx.emit('t', [NaN]), 'NaN, at $[0]'],
  ['a cycle', () => cycle, 'The output cannot be stored: JSON cannot hold a cycle'],
  ['undefined', (ctx) => ctx.set('k', undefined), 'undefined'],
  ['a key that is no string', (ctx) => ctx.get(5 as never), 'A key must be a string, but is a number'],
  ['a key that UTF-8 cannot hold', (ctx) => ctx.set('\ud800', 1), 'lone surrogate'],
  ['a long key', (ctx) => ctx.set('é'.repeat(513), 1), 'may have 1024 bytes, but has 1026'],
  ['negative gas', (ctx) => ctx.useGas(-1), 'Gas must be a whole number'],
  ['a rejection with data', () => Promise.reject({ why: 1 }), '{"why":1}'],
  ['a rejection with a cycle', () => Promise.reject(cycle), 'cannot be shown'],
])('%s reverts with a reason that names it', async (_, script, reason) => {
  const receipt = await (await scripted()).run(script);
  expect(receipt).toMatchObject({ code: 'app', reason: expect.stringContaining(reason) });
});

test('an app cannot catch its way past the gas or size limit', async () => {
  const chain = await scripted({ maxGas: 10 });
  const gas = await chain.run((ctx) => {
    ctx.set('a', 1);
    ctx.useGas(4);
    swallow(() => ctx.useGas(7));
  });
  const size = await chain.run((ctx) => swallow(() => ctx.set('b', 'é'.repeat(600_000))));
  const output = await chain.run(() => 'x'.repeat(1_100_000));
  expect([gas, size, output]).toMatchObject([
    { code: 'gas', gasUsed: 4 },
    { code: 'limit' },
    { code: 'limit' },
  ]);
  expect(await chain.list('')).toEqual([]);
});

test('a ctx that outlives its transaction changes nothing', async () => {
  const chain = await scripted();
  let stale: AppContext;
  await chain.run((ctx) => void (stale = ctx));
  const receipt = await chain.run(() => stale.set('leak', 1));
  expect(receipt.reason).toContain('after its transaction ended');
  expect(await chain.get('leak')).toBeNull();
});

test('consume gives a log and records its hash, or says why it cannot', async () => {
  const ref = { chain: 'other', block: 3, logIndex: 1 };
  const chain = await scripted({ logs: [{ ...ref, log: { topic: 't', data: 5 } }] });
  const hash = createHash('sha256').update('{"data":5,"topic":"t"}').digest('hex');
  expect(await chain.run((ctx) => ctx.consume(ref))).toMatchObject({
    output: { topic: 't', data: 5 },
    consumed: [{ ...ref, hash }],
  });
  expect((await chain.run((ctx) => ctx.consume({ ...ref, block: 4 }))).code).toBe('not_yet');
  expect((await chain.run((ctx) => ctx.consume({ ...ref, logIndex: 2 }))).code).toBe('no_such_log');
  const caught = await chain.run((ctx) => ctx.consume({ ...ref, block: 4 }).catch((error) => error.code));
  expect(caught).toMatchObject({ outcome: 'succeeded', output: 'not_yet', consumed: [] });
});

test('migrate runs once for a new version, and one that fails writes nothing', async () => {
  const execute = (_, ctx: AppContext) => ctx.get('schema');
  const chain = await testApp({
    name: 'a',
    version: '1',
    genesis: (ctx) => ctx.set('schema', 'one'),
    execute,
  });
  const broken = (ctx: AppContext) => {
    ctx.set('schema', 'half');
    ctx.savepoint();
    throw new Error('oops');
  };
  await expect(chain.upgrade({ name: 'a', version: '2', migrate: broken, execute })).rejects.toThrow('oops');
  const migrate = async (ctx: AppContext, from: string) =>
    ctx.set('schema', `${await ctx.get('schema')} after ${from}`);
  await chain.upgrade({ name: 'a', version: '2', migrate, execute });
  await chain.upgrade({ name: 'a', version: '2', migrate, execute });
  expect((await chain.submit('x')).output).toBe('one after 1');
});

test('`prepare` runs once, and `check` and `execute` each get their own copy of its result', async () => {
  const seen = [];
  const app = defineApp({
    name: 'a',
    version: '1',
    async prepare(tx, ctx) {
      seen.push(ctx);
      return { amount: BigInt(tx.text()), bytes: tx.body.subarray(1), names: new Map([['a', 1]]) };
    },
    genesis: (ctx) => ctx.set('most', 50),
    async check({ prepared }, ctx) {
      seen.push(Object.keys(ctx).sort().join(), await ctx.list(''));
      if (prepared.amount > (await ctx.get<number>('most'))) throw new Error('too much');
      prepared.bytes.fill(0);
      prepared.names.clear();
    },
    execute: ({ prepared: { amount, bytes, names } }) => [
      `${amount + 1n}`,
      [...new Uint8Array(bytes.buffer)],
      names.size,
    ],
  });
  const chain = await testApp(app, { params: { fee: 1 } });
  expect((await chain.submit('42')).output).toEqual(['43', [50], 1]);
  expect(seen).toEqual([
    { chain: 'main', origin: 'pawl.test/main', params: { fee: 1 } },
    'chain,get,list,origin,params',
    [{ key: 'most', value: 50 }],
  ]);
  await expect(chain.submit('51')).rejects.toMatchObject({ code: 'rejected', message: 'too much' });
  await expect(chain.submit('x')).rejects.toMatchObject({
    code: 'rejected',
    message: expect.stringContaining('BigInt'),
  });
});

test.each([
  ['a function', () => () => 1, /must be plain data: .*could not be cloned/],
  ['9 MB', () => new Uint8Array(9e6), /may take 8388608 bytes/],
])('a body for which `prepare` returns %s is refused with the cause', async (_, prepare, message) => {
  const chain = await testApp({ name: 'a', version: '1', prepare, execute: () => null });
  await expect(chain.submit('x')).rejects.toThrow(message);
});

test('the same bytes get their first receipt', async () => {
  const chain = await testApp({ name: 'a', version: '1', execute: () => Math.random() });
  const [first, again] = await Promise.all([chain.submit({ a: 1 }), chain.submit(Buffer.from('{"a":1}'))]);
  expect(again).toEqual(first);
});
