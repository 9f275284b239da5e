import { setTimeout as sleep } from 'node:timers/promises';
import * as p from '@pawl/protocol';
import { eventually } from '../../../test/support/eventually';
import { collect, FakeNode, refuse } from './fixtures/fake-node';
import { bodiesFrom, History, ORIGIN, SIGNER } from './fixtures/history';
import { FakeWitnesses, TWO_OF_THREE } from './fixtures/witnesses';
import { audit, connect, verifyProof, verifyReceiptProof, verifyStateProof } from './index';

const threeBlocks = () => History.of(bodiesFrom(0, 3), bodiesFrom(3, 8));
const fork = () => History.of(bodiesFrom(0, 3), ['fork', ...bodiesFrom(4, 8)]);
const KEY = threeBlocks().verifierKey;
const OTHER_KEY = p.verifierKeyOf('example.com/other', p.signerFromSeed(new Uint8Array(32)).publicKey);
const POLICY = `log ${OTHER_KEY}\nlog ${KEY}\n${TWO_OF_THREE}`;
const ID = p.txId('tx 4');
const NOT_YET = { code: 'not_yet' };
const refusal = (cause) => ({ code: 'verification_failed', message: expect.stringContaining(cause) });

async function setUp({ history = threeBlocks(), cosigned = history, ...more } = {}) {
  const node = await FakeNode.start(history);
  const witnesses = new FakeWitnesses(node, cosigned);
  const options = { url: node.url, policy: POLICY, ...more };
  const count = (route) => node.seen.filter((seen) => seen.route === route).length;
  /** Resolves once the client has twice been told how far the witnesses are. */
  async function asksAgain(route) {
    const before = count(route);
    await eventually(() => expect(count(route)).toBeGreaterThan(before + 1));
  }
  return { node, history, witnesses, options, chain: connect(options), count, asksAgain };
}

const READS = {
  checkpoint: (chain) => chain.checkpoint(),
  'blockLog.checkpoint': (chain) => chain.blockLog.checkpoint(),
  proof: (chain) => chain.proof(ID),
  proveReceipt: (chain) => chain.proveReceipt(ID, { timeoutMs: 0 }),
  proveState: (chain) => chain.proveState('count', { timeoutMs: 0 }),
  block: (chain) => chain.block(2),
  'the latest block': (chain) => chain.block('latest'),
  audit: (_, options) => audit(options),
};

describe.each(Object.entries(READS))('with a policy, %s', (_, read) => {
  it('fails with not_yet, refuses too few cosignatures, and accepts a quorum', async () => {
    const { chain, options, witnesses } = await setUp();
    await expect(read(chain, options)).rejects.toMatchObject(NOT_YET);
    witnesses.catchUp();
    witnesses.signers = ['w3', 'w3', 'stranger'];
    await expect(read(chain, options)).rejects.toMatchObject(refusal('only w3 cosigned'));
    witnesses.signers = ['w3', 'w1'];
    await expect(read(chain, options)).resolves.toBeDefined();
  });
});

describe('the key under a policy', () => {
  it('is that of the chain that was asked about', async () => {
    const { options, witnesses } = await setUp();
    witnesses.catchUp();
    const { text } = await connect(options).proof(ID);
    expect(verifyProof(text, 'tx 4', { policy: POLICY })).toMatchObject({ origin: ORIGIN, index: 4 });
    expect(verifyProof(text, 'tx 4', { policy: TWO_OF_THREE, verifierKey: KEY }).index).toBe(4);
    for (const other of [{ chain: 'other' }, { verifierKey: OTHER_KEY }])
      expect(() => verifyProof(text, 'tx 4', { policy: POLICY, ...other })).toThrow(
        'not signed by example.com/other',
      );
    expect(() => verifyProof(text, 'tx 4', { policy: TWO_OF_THREE })).toThrow(
      "give the chain's verifier key",
    );
  });

  it.each([
    ['no log for the chain third', { chain: 'third' }],
    [
      'several logs for the chain main',
      { policy: `log ${p.verifierKeyOf('b/main', new Uint8Array(32))}\n${POLICY}` },
    ],
    ['no log line with this key', { verifierKey: p.verifierKeyOf('b/main', SIGNER.publicKey) }],
    ['line 1 of the policy', { policy: 'witnesses.txt' }],
    ['the text of a policy file', { policy: Buffer.from(POLICY) }],
  ])('is refused at once with "%s"', (failure, more) => {
    expect(() => connect({ url: 'http://127.0.0.1:1', policy: POLICY, ...more })).toThrow(failure);
  });

  it("comes from the node if the policy lists no log, but is never another chain's", async () => {
    const { node, options, witnesses } = await setUp({ policy: TWO_OF_THREE });
    witnesses.catchUp();
    expect((await connect(options).checkpoint()).size).toBe(8);
    node.tamper = () => ({ verifierKey: OTHER_KEY });
    await expect(connect(options).checkpoint()).rejects.toMatchObject(refusal('key of example.com/other'));
  });

  it('is all that "quorum none" asks for', async () => {
    const { chain } = await setUp({ policy: `log ${KEY}\nquorum none` });
    expect(await collect(chain.follow({ to: 8 }))).toHaveLength(8);
    expect((await chain.proveState('count')).value).toBe(8);
  });
});

describe('proofs under a policy', () => {
  it('verify offline only with their cosignatures', async () => {
    const { node, chain, witnesses } = await setUp();
    witnesses.catchUp();
    const checks = async (client) => {
      const [tx, state, receipt] = await Promise.all([
        client.proof(ID),
        client.proveState('count'),
        client.proveReceipt(ID),
      ]);
      return [
        (trusted) => verifyProof(tx.text, 'tx 4', trusted),
        (trusted) => verifyStateProof(state, trusted),
        (trusted) => verifyReceiptProof(receipt, trusted),
      ];
    };
    for (const check of await checks(chain)) expect(check({ policy: POLICY })).toEqual(check(KEY));
    const plain = connect({ url: node.url });
    for (const check of await checks(plain))
      expect(() => check({ policy: POLICY })).toThrow('no witness of the policy');
    await expect(chain.proofForContract(await plain.proveState('count'), {})).rejects.toMatchObject(
      refusal('no witness'),
    );
  });

  it('take the state once, though the witnesses stay behind the newest root', async () => {
    const { chain, history, witnesses, count, asksAgain } = await setUp();
    witnesses.catchUp(1);
    const proving = chain.proveState('count');
    await asksAgain('/block-log/checkpoint');
    history.seal(['one']);
    history.seal(['two']);
    witnesses.catchUp(3);
    expect(verifyStateProof(await proving, { policy: POLICY })).toMatchObject({
      value: 8,
      block: 2,
      checkpoint: { size: 4 },
    });
    expect(count('/proofs/state')).toBe(1);
  });

  it('refuse a state that the operator signed beside the witnessed one', async () => {
    const { chain, witnesses } = await setUp({ cosigned: fork() });
    witnesses.catchUp();
    await expect(chain.proveState('count')).rejects.toMatchObject(refusal('in the block log'));
  });
});

describe('following under a policy', () => {
  it.each([
    ['follow', '/checkpoint', 1, [1, 2], [1, 2, 3, 4, 5, 6]],
    ['followBlocks', '/block-log/checkpoint', 0, [0, 1], [0, 1, 2]],
  ])('%s yields only what is witnessed', async (method, route, from, first, all) => {
    const { chain, witnesses, asksAgain } = await setUp();
    const seen = [];
    const numbers = () => seen.map(({ index, number }) => index ?? number);
    const following = collect(chain[method]({ from, to: all.at(-1) + 1 }), seen);
    await asksAgain(route);
    expect(seen).toEqual([]);
    witnesses.catchUp(1);
    await asksAgain(route);
    expect(numbers()).toEqual(first);
    witnesses.catchUp();
    await following;
    expect(numbers()).toEqual(all);
  });

  it.each([
    ['follow', '/checkpoint', 8, (tx) => tx.text(), () => [...bodiesFrom(0, 3), 'fork', ...bodiesFrom(4, 8)]],
    [
      'followBlocks',
      '/block-log/checkpoint',
      3,
      ({ hash }) => hash,
      ({ blocks }) => blocks.map(({ hash }) => hash),
    ],
  ])('%s goes on when what was never witnessed is replaced', async (method, route, to, show, expected) => {
    const { node, chain, witnesses, asksAgain } = await setUp();
    witnesses.catchUp(1);
    const following = collect(chain[method]({ to }));
    await asksAgain(route);
    const heir = (node.history = witnesses.history = fork());
    witnesses.catchUp();
    expect((await following).map(show)).toEqual(expected(heir));
  });

  it.each([
    ['other transactions', ['fork', 'tx 4']],
    ['the first of the same transactions', ['tx 3', 'tx 4']],
  ])('follow goes on when a lost batch is replaced by a shorter one, of %s', async (_, bodies) => {
    const { node, chain, witnesses, asksAgain } = await setUp();
    witnesses.catchUp(1);
    const seen = [];
    const stop = new AbortController();
    const following = collect(chain.follow({ signal: stop.signal }), seen).catch(() => undefined);
    await asksAgain('/checkpoint');
    node.history = witnesses.history = History.of(bodiesFrom(0, 3), bodies);
    witnesses.catchUp();
    await eventually(() => expect(seen.map((tx) => tx.text())).toEqual([...bodiesFrom(0, 3), ...bodies]));
    stop.abort();
    await following;
  });

  it('starts at any index', async () => {
    const { chain, witnesses } = await setUp();
    witnesses.catchUp();
    for (let from = 0; from < 8; from++)
      expect((await collect(chain.follow({ from, to: 8 }))).map((tx) => tx.text())).toEqual(
        bodiesFrom(from, 8),
      );
  });

  it('yields nothing of a second history of the same size', async () => {
    const { chain, witnesses } = await setUp({ cosigned: fork() });
    witnesses.catchUp();
    const seen = [];
    for (const follower of [
      chain.follow({ from: 3 }),
      chain.follow({ from: 3, to: 4 }),
      chain.followBlocks({ from: 2 }),
    ])
      await expect(collect(follower, seen)).rejects.toMatchObject(refusal('than the witnesses cosigned'));
    expect(seen).toEqual([]);
  });

  it('is not fooled by a batch that signs the witnessed root beside other transactions', async () => {
    const [history, cosigned] = [History.of(bodiesFrom(0, 3)), fork()];
    history.seal(bodiesFrom(3, 8), { batch: { root: cosigned.batches[2].root } });
    const { node, chain, witnesses } = await setUp({ history, cosigned });
    witnesses.catchUp();
    expect(await collect(connect({ url: node.url }).follow({ from: 3, to: 8 }))).toHaveLength(5);
    await expect(chain.follow({ from: 3 }).next()).rejects.toMatchObject(
      refusal('other transactions from 3 to 7'),
    );
  });

  it('refuses a signed block in place of the one in the witnessed log', async () => {
    const { node, chain, witnesses } = await setUp();
    witnesses.catchUp();
    node.tamper = (name, data) => (name === 'block' || name === '/blocks/2' ? fork().blocks[2] : data);
    const error = refusal('another block 2');
    await expect(chain.block(2)).rejects.toMatchObject(error);
    await expect(chain.followBlocks({ from: 2 }).next()).rejects.toMatchObject(error);
  });

  it('ends at its signal, and another follower that shared its requests goes on', async () => {
    const { chain, witnesses, asksAgain } = await setUp();
    const stop = new AbortController();
    const leaving = chain.follow({ signal: stop.signal }).next();
    await asksAgain('/checkpoint');
    const staying = chain.follow().next();
    await asksAgain('/checkpoint');
    stop.abort();
    await expect(leaving).rejects.toMatchObject({ name: 'AbortError' });
    witnesses.catchUp();
    expect((await staying).value.index).toBe(0);
  });
});

describe('finality under a policy', () => {
  /** The node calls everything finalized at once. */
  async function setUpEager({ lie = {}, ...more } = {}) {
    const world = await setUp(more);
    const { history, node } = world;
    history.stateOf = (index) => {
      const { number, start, receipts } = history.blocks.find(({ end }) => index < end);
      return { status: 'finalized', batch: number, block: number, receipt: receipts[index - start], ...lie };
    };
    node.tamper = (route, answer) =>
      route === `/txs/${ID}` ? { id: ID, index: 4, ...history.stateOf(4) } : answer;
    return world;
  }

  it.each(['txs', 'blocks'])('waits while the log of %s is not witnessed', async (behind) => {
    const { chain, witnesses, asksAgain } = await setUpEager();
    witnesses.upTo = { txs: 2, blocks: 2, [behind]: 1 };
    for (const asked of [
      chain.tx(ID),
      chain.submit('tx 4', { wait: 'sealed' }),
      chain.submit('tx 4', { wait: 'finalized', timeoutMs: 20 }),
    ])
      expect((await asked).status).toBe('sealed');
    const waits = [chain.submit('tx 4', { wait: 'finalized' }), chain.tx(ID, { wait: 'safe' })];
    await asksAgain(behind === 'txs' ? '/checkpoint' : '/block-log/checkpoint');
    expect(await Promise.race([...waits, sleep(0, 'waiting')])).toBe('waiting');
    witnesses.catchUp();
    for (const wait of [...waits, chain.tx(ID)])
      expect(await wait).toMatchObject({ status: 'finalized', receipt: { output: 4 } });
  });

  it('checks many transactions with few requests', async () => {
    const { chain, witnesses, count } = await setUpEager({ history: History.of(bodiesFrom(0, 200)) });
    witnesses.catchUp();
    const results = await Promise.all(
      bodiesFrom(0, 200).map((body) => chain.submit(body, { wait: 'finalized' })),
    );
    expect(results.map(({ receipt }) => receipt.output)).toEqual([...results.keys()]);
    expect(['/checkpoint', '/blocks/1', '/tile/entries/000.p/200'].map(count)).toEqual([1, 1, 1]);
  });

  it.each([[null], [{ output: 'paid' }]])('gives the witnessed receipt in place of %j', async (receipt) => {
    const { chain, witnesses } = await setUpEager({ lie: { receipt } });
    witnesses.catchUp();
    expect((await chain.submit('tx 4', { wait: 'finalized' })).receipt).toMatchObject({ id: ID, output: 4 });
  });

  const otherResults = History.of(bodiesFrom(0, 3));
  otherResults.seal(bodiesFrom(3, 8), {
    receipts: (honest) => honest.map((each) => ({ ...each, output: 0 })),
  });
  it.each([
    ['another transaction 5', { lie: { index: 5 } }],
    ['block 1 has no transaction 4', { lie: { block: 1 } }],
    ['names no place', { lie: { block: null } }],
    ['other transactions', { cosigned: fork() }],
    ['other blocks', { cosigned: otherResults }],
  ])('refuses the lie "%s"', async (failure, more) => {
    const { chain, witnesses } = await setUpEager(more);
    witnesses.catchUp();
    await expect(chain.submit('tx 4', { wait: 'finalized' })).rejects.toMatchObject(refusal(failure));
  });
});

describe('an audit under a policy', () => {
  it('ends at what is witnessed', async () => {
    const { options, witnesses } = await setUp();
    witnesses.catchUp(1);
    expect(await audit(options)).toMatchObject({ size: 3, blocks: 2, blockLog: { size: 2 } });
  });

  it('fails if the node hides its block log', async () => {
    const { node, options, witnesses } = await setUp();
    witnesses.catchUp();
    const { intercept } = node;
    let hidden = 1;
    node.intercept = (seen, response) =>
      seen.route.startsWith('/block-log') && hidden-- > 0
        ? refuse(response, 'not_found')
        : intercept(seen, response);
    await expect(audit(options)).rejects.toMatchObject({ code: 'not_found' });
  });

  it('tells witnesses that are behind a saved checkpoint from a log that has shrunk', async () => {
    const { options, history, witnesses } = await setUp();
    const since = history.batches[2].checkpoint;
    witnesses.catchUp(1);
    await expect(audit(options, { since })).rejects.toMatchObject(NOT_YET);
    history.batches.pop();
    await expect(audit(options, { since })).rejects.toMatchObject(refusal('now has only 3'));
  });
});
