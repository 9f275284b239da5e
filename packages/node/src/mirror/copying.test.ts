import { connect } from '@pawl/client';
import { checkDirectory } from '@pawl/recovery';
import { eventually } from '../../../../test/support/eventually';
import { caughtUp, keyOfChain, startLiar, startMirror, startServed } from '../../../../test/support/mirrors';
import { TEST_SIGNER } from '../../../../test/support/node';

const counter = {
  name: 'counter',
  version: '1',
  genesis: (ctx) => ctx.set('step', ctx.params.step ?? 1),
  migrate: (ctx, from) => ctx.set('from', from),
  async execute(tx, ctx) {
    const [verb, key] = tx.text().split(' ');
    if (verb === 'fail') throw new Error('as asked');
    if (verb === 'drop') return ctx.delete(`n/${key}`);
    if (verb === 'later') return ctx.schedule(key, 0);
    if (verb === 'list')
      return [await ctx.list('n/', { limit: 3 }), await ctx.list('n/', { limit: 2, reverse: true })];
    ctx.set(`n/${key}`, ((await ctx.get(`n/${key}`)) ?? 0) + (await ctx.get('step')));
    ctx.useGas(1);
    ctx.emit('added', key);
  },
  onTimer: ({ key }, ctx) => ctx.set(`fired/${key}`, true),
  queries: { count: ({ key }, ctx) => ctx.get(`n/${key}`) },
};
const apps = {
  one: counter,
  two: { ...counter, version: '2' },
  hungry: { ...counter, execute: (_, ctx) => ctx.useGas(2) },
  dense: {
    ...counter,
    execute: (tx, ctx) =>
      [1, 2, 3, 4, 5, 6, 7, 8].forEach((n) => ctx.set(`${tx.id} ${n}`, Array(30_000).fill(0))),
  },
};
const settings = {
  app: 'one',
  params: { step: 3 },
  block: { timeMs: 20 },
  batch: { maxDelayMs: 5 },
  stateRoots: { everyMs: 0 },
};
const own = { app: 'one', params: { step: 3 } };

const startOperator = (main = {}, options = {}) =>
  startServed({ apps, config: { chains: { main: { ...settings, ...main } } }, ...options });

let nonce = 0;
async function write({ chain }, ...blocks) {
  for (const bodies of blocks)
    await chain.submitMany(
      bodies.map((body) => `${body} ${nonce++}`),
      { wait: 'finalized' },
    );
}
const SOME = [
  ['add a', 'add b', 'fail x', 'add é'],
  ['later t', 'drop a', 'add c', 'list x', 'add \u{1f600}'],
  ['add b'],
];

/** All that two nodes must answer alike. */
async function answersOf({ url, chain }) {
  const [{ id }] = (await chain.txs({ limit: 1 })).txs;
  const paths = [
    'txs',
    'batches',
    'blocks?receipts=true&diff=true&config=true',
    'state',
    'logs',
    'checkpoint',
  ];
  paths.push('block-log/checkpoint', 'proofs/state?key=n/b', `txs/${id}/proof`, `txs/${id}/receipt-proof`);
  return Promise.all(
    paths.map(async (path) => [path, await (await fetch(`${url}/v1/chains/main/${path}`)).text()]),
  );
}

test.each([
  ['with the app', own],
  ['without it', {}],
])('a mirror %s serves what the operator does, and its directory replays', async (_, main) => {
  const operator = await startOperator({ settlement: { finalizeAfterMs: 0 } });
  await write(operator, ...SOME.slice(0, 2));
  const mirror = await startMirror(operator.url, { apps, main });
  await write(operator, ...SOME);
  await eventually(async () => expect(await answersOf(mirror)).toEqual(await answersOf(operator)));
  expect((await mirror.chain.state('fired/t')).value).toBe(true);
  expect(mirror.mirror()).toMatchObject({
    executes: 'app' in main,
    halted: null,
    waiting: null,
    sources: [{ trouble: null }],
  });
  if ('app' in main) expect((await mirror.chain.query('count', { key: 'b' })).result).toBe(9);

  const client = connect({ url: mirror.url, verifierKey: keyOfChain() });
  const { index } = await client.submit('add through');
  for await (const tx of client.follow({ from: index })) {
    expect(Buffer.from(tx.body).toString()).toBe('add through');
    break;
  }
  await expect(mirror.chain.submit('x')).rejects.toThrow(
    `is a mirror here, and ${operator.url} is its source`,
  );
  await mirror.node.close();
  expect(await checkDirectory(mirror.data)).toMatchObject({ ok: true, problems: [] });
});

test('a mirror copies from a mirror, goes on after a crash, and prunes', async () => {
  const operator = await startOperator({ settlement: { finalizeAfterMs: 0 } });
  const first = await startMirror(operator.url);
  const main = { ...own, archive: { keepBytes: 0, segmentBytes: 1000 } };
  const second = await startMirror(first.url, { apps, main });
  await write(operator, ...SOME);
  await second.crash();
  await write(operator, ...SOME);
  const again = await startMirror(first.url, { apps, main, data: second.data });
  await eventually(async () => expect(await answersOf(again)).toEqual(await answersOf(operator)));
  await eventually(async () => expect((await again.chain.info()).archivedTo).toBeGreaterThan(5));
});

test('a batch that is too large for one step is stored in parts, and a long block log ahead of its checkpoint', async () => {
  const main = {
    app: null,
    maxTxBytes: 1 << 20,
    batch: { maxDelayMs: 3_600_000 },
    block: { timeMs: 0, maxTxs: 1 },
    stateRoots: null,
  };
  const operator = await startOperator(main);
  await operator.chain.submitMany(Array.from({ length: 300 }, (_, i) => `small ${i}`));
  for (let i = 0; i < 40; i++) await operator.chain.submit(new Uint8Array(1 << 20).fill(i));
  await operator.chain.flush();
  const mirror = await startMirror(operator.url);
  const events = [];
  mirror.node.log.subscribe(({ event }) =>
    events.push(event.type === 'EntriesCopied' ? event.checkpoint : 'other'),
  );
  await caughtUp(mirror, operator);
  expect(events).toContain(null);
  expect(await mirror.chain.batches()).toEqual(await operator.chain.batches());
  await eventually(async () =>
    expect(await mirror.chain.blockLogCheckpoint()).toBe(await operator.chain.blockLogCheckpoint()),
  );
});

test('it waits for a version or params that it lacks, and names them', async () => {
  const fast = { settlement: { finalizeAfterMs: 0 } };
  const first = await startOperator(fast);
  await write(first, ['add a']);
  await first.node.close();
  const operator = await startOperator({ ...fast, app: 'two' }, { data: first.data });
  await write(operator, ['add a']);

  const waitsWith = async (main, mirror, words) => {
    const node = await startMirror(operator.url, { apps, main, mirror });
    await eventually(() =>
      expect(node.mirror()).toMatchObject({ halted: null, waiting: expect.stringContaining(words) }),
    );
  };
  await waitsWith(own, {}, 'ran "counter" version "2"');
  await waitsWith({ app: 'one' }, {}, 'block 0 ran "counter" version "1", with other params');
  const mirror = await startMirror(operator.url, {
    apps,
    main: { ...own, app: 'two' },
    mirror: { earlierApps: [{ app: 'one' }] },
  });
  await caughtUp(mirror, operator);
  expect((await mirror.chain.state('from')).value).toBe('1');
});

test('blocks without an app count only if the mirror is told of them', async () => {
  const operator = await startOperator({ app: false, params: {} });
  await operator.chain.submit('add a', { wait: 'sealed' });
  const strict = await startMirror(operator.url, { apps, main: { app: 'one' } });
  await eventually(() => expect(strict.mirror().waiting).toContain('block 0 ran no app'));
  await caughtUp(
    await startMirror(operator.url, {
      apps,
      main: { app: 'one' },
      mirror: { earlierApps: [{ app: false }] },
    }),
    operator,
  );
});

describe('a source that lies', () => {
  const edit = (change) => (body) => {
    const parsed = JSON.parse(body.toString());
    change(parsed);
    return JSON.stringify(parsed);
  };
  const endless = (_, response) => {
    const pump = () => void (response.write(Buffer.alloc(1 << 20, ' ')) && setImmediate(pump));
    response.on('drain', pump);
    return (pump(), null);
  };
  const LIES = [
    [
      'a changed body',
      /^\/txs/,
      (body) => Buffer.from(body.toString('latin1').replace('add', 'ADD'), 'latin1'),
      'transactions are not those of batch',
    ],
    ['no bodies', /^\/txs/, () => '', 'it withholds transaction 0'],
    ['an endless answer', /^\/txs/, endless, 'its answer is over'],
    ['a page that is no JSON', /^\/batches\?/, () => '<html>', 'JSON'],
    [
      'a batch that nobody signed',
      /^\/batches\?/,
      edit(({ batches }) => batches[0].timestamp++),
      'does not match its hash',
    ],
    [
      'a changed receipt',
      /receipts/,
      edit(({ blocks }) => blocks.forEach(({ receipts: [first] }) => first && first.gasUsed++)),
      'receipts are not those of block',
    ],
    [
      'a changed diff',
      /receipts/,
      edit(({ blocks }) => (blocks[0].diff.step = 4)),
      'diff is not that of block 0',
    ],
    ['other limits', /config/, edit(({ config }) => config.maxGas--), 'other params'],
    ['a changed entry', /tile\/entries/, (body) => body.fill(7, 2, 10), 'does not extend'],
    [
      'a redirect',
      /^\/txs/,
      (_, response) => (response.writeHead(302, { location: '/elsewhere' }), ''),
      'it answered 302',
    ],
  ];

  test('shows in status, is no evidence, and holds up no mirror that has another', async () => {
    const operator = await startOperator({ settlement: { finalizeAfterMs: 0 } });
    await write(operator, ...SOME);
    for (const [lie, route, tamper, words] of LIES) {
      const liar = await startLiar(operator.url, (path, ...rest) =>
        route.test(path) ? tamper(...rest) : undefined,
      );
      const alone = await startMirror(liar, { apps, main: own });
      await eventually(() =>
        expect([lie, alone.mirror().sources[0].trouble]).toEqual([lie, expect.stringContaining(words)]),
      );
      expect([lie, alone.chain.headsNow().localFinalized?.number ?? 0]).toEqual([lie, 0]);
      await alone.node.close();

      const helped = await startMirror([liar, operator.url], { apps, main: own, data: alone.data });
      await eventually(async () => expect(await answersOf(helped)).toEqual(await answersOf(operator)));
      expect(helped.mirror().halted).toBeNull();
      await helped.node.close();
    }
  });

  test('with a page that is costly to parse is passed over, and an honest page of that kind is still copied', async () => {
    const operator = await startOperator({ app: 'dense', settlement: { finalizeAfterMs: 0 } });
    // Were this page parsed, the trouble would be that it is no JSON.
    const liar = await startLiar(operator.url, (path) =>
      path.includes('receipts') ? '[{},'.repeat(200_000) : undefined,
    );
    const honest = await startLiar(operator.url, (path) =>
      path === '/blocks/latest' && !asked() ? '' : undefined,
    );
    let mirror = null;
    const asked = () => mirror?.mirror().sources[0].trouble;
    mirror = await startMirror([liar, honest]);
    await caughtUp(mirror, operator);
    expect(asked()).toBe('its page from block 0 is costly to parse, so any other source is asked first');

    const alone = await startMirror(operator.url);
    await write(operator, ['a', 'b', 'c']);
    await caughtUp(alone, operator);
    expect(alone.mirror().sources[0].trouble).toBeNull();
  });

  test('cannot add to what is signed', async () => {
    const operator = await startOperator({ settlement: { finalizeAfterMs: 0 } });
    await write(operator, ['add a']);
    const line = `— stranger ${Buffer.alloc(68).toString('base64')}\n`;
    const pad = edit(({ batches }) =>
      batches.forEach((batch) => Object.assign(batch, { extra: 1, checkpoint: batch.checkpoint + line })),
    );
    const liar = await startLiar(operator.url, (path, body) =>
      path.startsWith('/batches?')
        ? pad(body)
        : path.startsWith('/block-log/checkpoint')
          ? body + line
          : undefined,
    );
    const mirror = await startMirror(liar);
    await eventually(async () => expect(await answersOf(mirror)).toEqual(await answersOf(operator)));
  });

  test('and never answers holds up no other', async () => {
    const operator = await startOperator();
    const silent = await startLiar(operator.url, () => null);
    const mirror = await startMirror([silent, operator.url]);
    await operator.chain.submit('add a');
    await caughtUp(mirror, operator);
    expect(mirror.mirror().sources[0].trouble).toBeNull();
  });
});

test.each([
  ['with the app', own],
  ['without it', {}],
])('a mirror %s takes over, and the other mirror goes on', async (_, main) => {
  const fast = { settlement: { finalizeAfterMs: 0 } };
  const operator = await startOperator(fast);
  await write(operator, ...SOME);
  const [heir, other] = [
    await startMirror(operator.url, { apps, main }),
    await startMirror(operator.url, { apps, main: own }),
  ];
  for (const each of [heir, other]) await caughtUp(each, operator);
  await Promise.all([operator, heir, other].map(({ node }) => node.close()));

  const next = await startOperator(fast, { data: heir.data, signer: TEST_SIGNER });
  await write(next, ...SOME);
  const again = await startMirror([operator.url, next.url], { apps, main: own, data: other.data });
  await eventually(async () => expect(await answersOf(again)).toEqual(await answersOf(next)));
  const submit = await fetch(`${again.url}/v1/chains/main/txs?wait=sealed`, {
    method: 'POST',
    body: 'x',
    redirect: 'manual',
  });
  expect([submit.status, submit.headers.get('location')]).toEqual([
    307,
    `${next.url}/v1/chains/main/txs?wait=sealed`,
  ]);

  await next.node.close();
  expect(await checkDirectory(next.data)).toMatchObject({ ok: true, problems: [] });
  await expect(startMirror(again.url, { data: next.data })).rejects.toThrow(
    'was sequenced in this data directory',
  );
});

test('it waits at a transaction that ran out of gas under a lower limit than its own', async () => {
  const operator = await startOperator({ block: { timeMs: 20, maxGas: 1 }, app: 'hungry' });
  const { index, receipt } = await operator.chain.submit('eat', { wait: 'sealed' });
  expect(receipt.code).toBe('gas');
  const main = { ...own, app: 'hungry' };
  const mirror = await startMirror(operator.url, { apps, main });
  await eventually(() => expect(mirror.mirror().waiting).toContain(`transaction ${index} ran out of gas`));
  await caughtUp(
    await startMirror(operator.url, { apps, main: { ...main, block: { maxGas: 1 } } }),
    operator,
  );
});

test.each([
  ['goes on under the same config', {}, (mirror, operator) => caughtUp(mirror, operator)],
  [
    'waits under another',
    { block: { timeMs: 20, maxTxs: 7 } },
    (mirror) => eventually(() => expect(mirror.mirror().waiting).toContain("may be only a source's word")),
  ],
])(
  "a source's lie about the app's version accuses nobody once the mirror has the app: it %s",
  async (_, later, check) => {
    const fast = { settlement: { finalizeAfterMs: 0 } };
    const first = await startOperator(fast);
    await write(first, ['add a']);
    const liar = await startLiar(first.url, (_, body) =>
      body.includes('"version":"1"') ? body.toString().replace('"version":"1"', '"version":"0"') : undefined,
    );
    const without = await startMirror(liar);
    await caughtUp(without, first);
    await Promise.all([without.node.close(), first.node.close()]);

    const operator = await startOperator({ ...fast, ...later }, { data: first.data });
    await write(operator, ['add a']);
    const mirror = await startMirror(operator.url, { apps, main: own, data: without.data });
    await check(mirror, operator);
    expect(mirror.mirror().halted).toBeNull();
  },
);
