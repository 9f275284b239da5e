import { signerFromSeed, VerificationError } from '@pawl/protocol';
import { eventually } from '../../../test/support/eventually';
import { connect } from './connect';
import { collect, FakeNode } from './fixtures/fake-node';
import { bodiesFrom, History } from './fixtures/history';
import { followRuns } from './follow';
import { Session } from './session';

const BODIES = bodiesFrom(0, 30);
const historyOf = (bodies) =>
  History.of(bodies.slice(0, 3), bodies.slice(3, 21), bodies.slice(21, 22), bodies.slice(22));
const HONEST = historyOf(BODIES);
const { verifierKey } = HONEST;
const textsOf = (txs) => txs.map((tx) => tx.text());

async function setUp(history = HONEST) {
  const node = await FakeNode.start(history);
  return { node, chain: connect({ url: node.url, verifierKey }) };
}

/** A node with the honest signatures, and other transactions whose ids and chain hashes agree with each other. */
function forged(bodies) {
  const history = History.of([...bodies, 'padding']);
  history.batches.splice(0, Infinity, ...HONEST.batches);
  return history;
}

const FORGERIES = [
  ['swaps', BODIES.with(10, 'evil')],
  ['drops', BODIES.toSpliced(10, 1)],
  ['reorders', BODIES.with(10, BODIES[11]).with(11, BODIES[10])],
  ['adds', BODIES.toSpliced(10, 0, 'evil')],
];

describe('follow', () => {
  it('yields any range, each transaction with its batch', async () => {
    const { chain } = await setUp();
    for (const [from, to] of [
      [0, 30],
      [1, 2],
      [3, 21],
      [4, 22],
      [20, 23],
      [21, 30],
      [29, 30],
      [5, 5],
    ]) {
      const txs = await collect(chain.follow({ from, to }));
      expect(JSON.parse(JSON.stringify(txs))).toEqual(HONEST.txs.slice(from, to));
      expect(txs.every(({ index, batch }) => batch.start <= index && index < batch.end)).toBe(true);
    }
  });

  it('waits for an index beyond the head, and yields nothing before its batch', async () => {
    const { node, chain } = await setUp(History.of(bodiesFrom(0, 2)));
    const [txs, events] = [[], []];
    node.tamper = (name, data) => (events.push(name), data);
    const following = collect(chain.follow({ from: 4, to: 6 }), txs);
    for (const body of bodiesFrom(2, 6)) node.history.sequence(body);
    await eventually(() => expect(events).toContain('txs'));
    await chain.info();
    expect(txs).toEqual([]);
    node.history.seal();
    expect(textsOf(await following)).toEqual(['tx 4', 'tx 5']);
  });

  it('resumes on another node without gap or repeat', async () => {
    const history = History.of(bodiesFrom(0, 5));
    const [first, second] = [await FakeNode.start(history), await FakeNode.start(history)];
    const txs = [];
    const following = collect(connect({ url: [first.url, second.url], verifierKey }).follow({ to: 12 }), txs);
    history.sequence('tx 5');
    await eventually(() => expect(txs).toHaveLength(5));
    first.intercept = ({ request }) => (request.socket.destroy(), true);
    first.hangUp();
    history.seal(bodiesFrom(6, 12));
    expect(textsOf(await following)).toEqual(bodiesFrom(0, 12));
    expect(second.seen.flatMap(({ query }) => query.from ?? [])).toEqual(['5']);
  });

  it('ends with the reason of its signal, and hangs up', async () => {
    const { node, chain } = await setUp();
    const abort = new AbortController();
    const following = collect(chain.follow({ from: 30, signal: abort.signal }));
    await eventually(() => expect(node.seen).toHaveLength(1));
    abort.abort('enough');
    await expect(following).rejects.toBe('enough');
    await eventually(() => expect(node.seen[0].request.socket.destroyed).toBe(true));
  });

  it("pins the node's first key when it is given none", async () => {
    const node = await FakeNode.start(HONEST);
    const chain = connect({ url: node.url });
    expect(await collect(chain.follow({ to: 30 }))).toHaveLength(30);
    node.history = new History(signerFromSeed(new Uint8Array(32)));
    node.history.seal(['other']);
    await expect(chain.follow().next()).rejects.toThrow('is not signed by');
  });
});

describe('follow rejects a node that holds valid signatures and', () => {
  it.each(FORGERIES)('%s a transaction, and yields none of that batch', async (_, bodies) => {
    const { chain } = await setUp(forged(bodies));
    for (const from of [0, 5]) {
      const txs = [];
      await expect(collect(chain.follow({ from, to: 30 }), txs)).rejects.toThrow(
        'other transactions than batch 2 signs',
      );
      expect(textsOf(txs)).toEqual(BODIES.slice(from, 3));
    }
  });

  const onRun = (change) => (name, data) => (name === 'txs' && data[0].index === 8 ? change(data) : data);
  const onBatch = (change) => (name, data) => (name === 'batch' && data.number === 2 ? change(data) : data);
  it.each([
    ['changes a body alone', onRun((run) => run.with(1, { ...run[1], body: 'ZXZpbA==' }))],
    [
      'changes a body and its id',
      onRun((run) => run.with(1, { ...run[2], index: 9, chainHash: run[1].chainHash })),
    ],
    ['changes an index alone', onRun((run) => run.with(1, { ...run[1], index: 99 }))],
    ['leaves one out', onRun((run) => run.slice(1))],
    ['sends rubbish', onRun(() => [null])],
    ['leaves out a batch', onBatch(() => undefined)],
    ['sends a batch early', (name, data) => (name === 'txs' && data[0].index >= 8 ? undefined : data)],
    [
      'moves the end of a batch',
      onBatch((batch) => ({ ...batch, end: 9, chainHash: HONEST.txs[8].chainHash })),
    ],
    ['sends a batch of another history', onBatch(() => History.of(['other'], ['fork']).batches[2])],
  ])('%s', async (_, tamper) => {
    const { node, chain } = await setUp();
    node.tamper = tamper;
    const txs = [];
    await expect(collect(chain.follow({ to: 30 }), txs)).rejects.toThrow(VerificationError);
    expect(textsOf(txs)).toEqual(BODIES.slice(0, 3));
  });

  it('lies about the chain hash before the first index', async () => {
    const { chain } = await setUp(forged(BODIES.with(4, 'evil')));
    await expect(chain.follow({ from: 10 }).next()).rejects.toThrow(VerificationError);
  });
});

describe('a batch that is too large to hold', () => {
  const follow = (node, runs = []) =>
    collect(followRuns(new Session({ url: node.url, verifierKey }), { from: 1, to: 30 }, 4000), runs);

  it('comes a page at a time', async () => {
    const runs = await follow(await FakeNode.start(HONEST));
    expect(runs.flatMap(({ txs }) => txs.map(({ id }) => id))).toEqual(
      HONEST.txs.slice(1).map(({ id }) => id),
    );
    expect(Math.max(...runs.map(({ txs }) => txs.length))).toBe(8);
  });

  it.each(['first', 'second'])('is rejected when forged on its %s reading', async (reading) => {
    const node = await FakeNode.start(HONEST);
    let starts = 0;
    node.intercept = ({ route, query }) => {
      if (route === '/txs' && query.from === '3' && ++starts === (reading === 'first' ? 1 : 2))
        node.history = forged(BODIES.with(5, 'evil'));
    };
    const runs = [];
    await expect(follow(node, runs)).rejects.toThrow('other transactions than batch 2 signs');
    expect(runs.map(({ batch }) => batch.number)).toEqual([1]);
  });
});

describe('follow, from a node that packs its stream,', () => {
  async function setUpPacking(history?) {
    const { node, chain } = await setUp(history);
    node.packs = true;
    return { node, chain };
  }

  it.each([0, 1, 4, 29])('computes every id and chain hash from %d on', async (from) => {
    const { chain } = await setUpPacking();
    const txs = await collect(chain.follow({ from, to: 30 }));
    expect(JSON.parse(JSON.stringify(txs))).toEqual(HONEST.txs.slice(from, 30));
  });

  it('gives each body a buffer of its own', async () => {
    const txs = await collect((await setUpPacking()).chain.follow({ to: 30 }));
    expect(txs.map(({ body }) => Buffer.from(body.buffer).toString())).toEqual(BODIES);
  });

  it.each(FORGERIES)('rejects one that %s a transaction', async (_, bodies) => {
    const [{ chain }, txs] = [await setUpPacking(forged(bodies)), []];
    await expect(collect(chain.follow({ to: 30 }), txs)).rejects.toThrow(
      'other transactions than batch 2 signs',
    );
    expect(textsOf(txs)).toEqual(BODIES.slice(0, 3));
  });

  it.each([
    ['where 9 was due', { start: 10 }],
    ['malformed', { frames: 'AAAACQ==' }],
    ['malformed', { frames: null }],
  ])('rejects an event as %s', async (problem, change) => {
    const { node, chain } = await setUpPacking();
    node.tamper = (name, data) => (name === 'packed' && data.start === 9 ? { ...data, ...change } : data);
    const following = collect(chain.follow({ to: 30 }));
    await expect(following).rejects.toThrow(VerificationError);
    await expect(following).rejects.toThrow(problem);
  });
});

describe.each([
  ['follow', (chain, options) => chain.follow(options), 'index'],
  ['followBlocks', (chain, options) => chain.followBlocks(options), 'number'],
])('%s, when its node comes back with less history,', (_, follow, position) => {
  const LISTS = [0, 2, 4, 6, 8].map((start) => bodiesFrom(start, start + 2));
  const LAST = position === 'index' ? 9 : 5;

  /** Follows ten transactions in five batches, and then finds the node with `history`. */
  async function comeBackWith(history, from = 0) {
    const node = await FakeNode.start(History.of(...LISTS));
    const [items, retries] = [[], []];
    const chain = connect({ url: node.url, verifierKey, onRetry: ({ detail }) => retries.push(detail) });
    const following = collect(follow(chain, { from, to: LAST + 2 }), items);
    await eventually(() => expect(items.at(-1)?.[position]).toBe(LAST));
    node.history = history;
    node.hangUp();
    return { node, following, retries };
  }

  it('says that the node is behind, and goes on once it has caught up', async () => {
    const { node, following, retries } = await comeBackWith(History.of(LISTS[0]));
    await eventually(() => expect(retries.join()).toMatch(/behind: its latest \w+ is 1, and \w+ 5 was/));
    for (const bodies of [...LISTS.slice(1), ['more']]) node.history.seal(bodies);
    expect((await following).map((item) => item[position])).toEqual([...Array(LAST + 2).keys()]);
  });

  it.each([
    ['other transactions', [LISTS[0], ['fork', 'ed']], 0],
    ['the same transactions, cut otherwise', [LISTS[0], ['tx 2']], 0],
    ['the same size under another number', [bodiesFrom(0, 10)], 0],
    ['higher numbers and fewer transactions', bodiesFrom(0, 8).map((body) => [body]), 0],
    ['another parent of all that was verified', [...LISTS.slice(0, 3), ['fork', 'ed']], LAST],
    ['too many transactions for its number', [bodiesFrom(0, 7)], LAST],
  ])('fails once the node has signed %s', async (_, lists, from) => {
    const { following } = await comeBackWith(History.of(...lists), from);
    await expect(following).rejects.toThrow('the node signed two histories');
  });

  it('fails once the node signs an earlier number at a later time', async () => {
    const history = History.of(LISTS[0]);
    history.seal(['fork'], { batch: { timestamp: 99 }, block: { timestamp: 99 } });
    await expect((await comeBackWith(history, LAST)).following).rejects.toThrow('two histories');
  });

  it('moves on from a replica that lags', async () => {
    const history = History.of(...LISTS);
    const nodes = await Promise.all([history, History.of(LISTS[0]), history].map(FakeNode.start));
    const items = [];
    const chain = connect({ url: nodes.map(({ url }) => url), verifierKey });
    const following = collect(follow(chain, { to: LAST + 2 }), items);
    await eventually(() => expect(items).toHaveLength(LAST + 1));
    nodes[0].intercept = ({ request }) => (request.socket.destroy(), true);
    nodes[0].hangUp();
    history.seal(['more']);
    expect(await following).toHaveLength(LAST + 2);
  });
});
