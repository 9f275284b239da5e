import {
  entryBundle,
  fromHex,
  signBlock,
  signerFromSeed,
  txId,
  VerificationError,
  ZERO_HASH,
} from '@pawl/protocol';
import { audit } from './audit';
import { connect } from './connect';
import { collect, FakeNode, refuse } from './fixtures/fake-node';
import { bodiesFrom, History, ORIGIN } from './fixtures/history';
import { verifyProof } from './proofs';

const HONEST = History.of(bodiesFrom(0, 3), bodiesFrom(3, 20), bodiesFrom(20, 21));
const FORK = History.of(bodiesFrom(0, 2), ['fork'], bodiesFrom(3, 21));
const { verifierKey } = HONEST;
const ALL = { receipts: true, diff: true };

async function setUp(history = HONEST) {
  const node = await FakeNode.start(history);
  const options = { url: node.url, verifierKey };
  return { node, options, chain: connect(options) };
}

describe('blocks', () => {
  it('come with their receipts and diffs, alone or as a stream from anywhere', async () => {
    const { chain } = await setUp();
    expect(await chain.block(2, ALL)).toEqual(HONEST.blocks[2]);
    expect(await chain.block('latest')).not.toHaveProperty('receipts');
    for (const from of [0, 2])
      expect(await collect(chain.followBlocks({ from, to: 4, ...ALL }))).toEqual(HONEST.blocks.slice(from));
  });

  it('keep their text wherever the network cuts it', async () => {
    const history = new History();
    history.seal(['a'], { receipts: ([receipt]) => [{ ...receipt, output: 'a\ufeffé😀' }] });
    const { node, chain } = await setUp(history);
    node.intercept = (_, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      const event = Buffer.from(
        `event: block\ndata: ${JSON.stringify({ ...history.blocks[1], diff: undefined })}\n\n`,
      );
      void (async () => {
        for (const byte of event)
          await new Promise((resolve) => response.write(Buffer.of(byte), () => setImmediate(resolve)));
      })();
      return true;
    };
    const [block] = await collect(chain.followBlocks({ from: 1, to: 2, receipts: true }));
    expect(block.receipts[0].output).toBe('a\ufeffé😀');
  });

  it('resume after a broken connection', async () => {
    const { node, chain } = await setUp(History.of(['a']));
    const numbers = [];
    for await (const { number } of chain.followBlocks({ to: 3 })) {
      if (numbers.push(number) !== 2) continue;
      node.hangUp();
      node.history.seal(['b']);
    }
    expect(numbers).toEqual([0, 1, 2]);
  });

  const stranger = signerFromSeed(new Uint8Array(32));
  const withReceipt = (change) => (block) => ({
    ...block,
    receipts: block.receipts.with(0, { ...block.receipts[0], ...change }),
  });
  it.each([
    ['a changed header', (block) => ({ ...block, timestamp: 99 })],
    ["a stranger's signature", (block) => ({ ...block, ...signBlock(ORIGIN, block, stranger) })],
    ['a changed output', withReceipt({ output: 'rich' })],
    ['a changed outcome', withReceipt({ outcome: 'reverted' })],
    ['a field added to a receipt', withReceipt({ bonus: 1 })],
    ['a receipt that cannot be hashed', withReceipt({ output: '\ud800' })],
    ['a receipt left out', (block) => ({ ...block, receipts: block.receipts.slice(1) })],
    ['no receipts', (block) => ({ ...block, receipts: undefined })],
    ['a changed diff', (block) => ({ ...block, diff: { count: 1e6 } })],
    ['no diff', (block) => ({ ...block, diff: undefined })],
    ['another number than was due', () => HONEST.blocks[3]],
    ['a parent in another history', () => FORK.blocks[2]],
  ])('are rejected with %s', async (_, forge) => {
    const { node, chain, options } = await setUp();
    node.tamper = (_name, data) => (data.receiptsRoot && data.number === 2 ? forge(data) : data);
    await expect(chain.block(2, ALL)).rejects.toThrow(VerificationError);
    const blocks = [];
    await expect(collect(chain.followBlocks({ to: 4, ...ALL }), blocks)).rejects.toThrow(VerificationError);
    expect(blocks).toHaveLength(2);
    await expect(audit(options)).rejects.toThrow(VerificationError);
  });

  it('are rejected with forged receipts that nobody asked for', async () => {
    const { node, chain } = await setUp();
    node.tamper = (_, block) => ({ ...block, receipts: [] });
    await expect(chain.block(1)).rejects.toThrow('other receipts');
  });
});

describe('batches', () => {
  it('must be the ones asked for, and linked', async () => {
    const { node, chain } = await setUp();
    expect(await chain.batches({ from: 1, limit: 2 })).toEqual({
      batches: HONEST.batches.slice(1, 3),
      next: 3,
    });
    node.tamper = (route) =>
      route === '/batches' ? { batches: [HONEST.batches[1], FORK.batches[2]] } : HONEST.batches[1];
    await expect(chain.batch(2)).rejects.toThrow('sent batch 1 for 2');
    await expect(chain.batches({ from: 0 })).rejects.toThrow('where 0 was due');
    await expect(chain.batches({ from: 1 })).rejects.toThrow('as its parent');
  });
});

describe('a checkpoint', () => {
  it('extends the earlier ones of its history, and none of a fork or of the future', async () => {
    const { chain } = await setUp();
    for (const { checkpoint } of HONEST.batches)
      expect(await chain.checkpoint({ since: checkpoint })).toMatchObject({ size: 21 });
    for (const { checkpoint } of FORK.batches.slice(2))
      await expect(chain.checkpoint({ since: checkpoint })).rejects.toThrow('does not extend');
    const since = History.of(bodiesFrom(0, 22)).batches[1].checkpoint;
    await expect(chain.checkpoint({ since })).rejects.toThrow('once signed for 22 transactions');
  });
});

describe('a proof', () => {
  it('verifies again offline, and is rejected if it is for another transaction', async () => {
    const { node, chain } = await setUp();
    const { text, index } = await chain.proof(txId('tx 7'));
    expect([index, verifyProof(text, 'tx 7', verifierKey).index]).toEqual([7, 7]);
    node.tamper = () => text;
    await expect(chain.proof(txId('tx 8'))).rejects.toThrow(VerificationError);
  });
});

describe('an audit', () => {
  it.each([[new History()], [HONEST]])('reports what an honest node signed', async (history) => {
    const { end, root, chainHash, number } = history.batches.at(-1);
    const report = await audit((await setUp(history)).options);
    expect(report).toMatchObject({
      size: end,
      root,
      chainHash,
      batches: number + 1,
      blocks: number + 1,
      receipts: end,
    });
  });

  it.each([
    [{ batch: { root: ZERO_HASH } }, 'the root of batch 2'],
    [{ batch: { chainHash: ZERO_HASH } }, 'other transactions than batch 2'],
    [{ block: { chainHash: ZERO_HASH } }, 'other transactions than block 2'],
    [{ receipts: (honest) => honest.toReversed() }, 'no receipt for transaction 1'],
    [{ receipts: (honest) => honest.slice(0, 1) }, 'no receipt for transaction 2'],
    [{ receipts: (honest) => [...honest, honest[0]] }, 'more receipts than transactions'],
  ])('finds a lie that the key itself signed (%#)', async (lie, cause) => {
    const history = History.of(['a']);
    history.seal(['b', 'c'], lie);
    history.seal(['d']);
    await expect(audit((await setUp(history)).options)).rejects.toThrow(cause);
  });

  it.each([
    ['/txs', { txs: [] }, 'withholds transaction 0'],
    ['/batches', { batches: [] }, 'withholds batch 0'],
    ['/checkpoint', FORK.batches[3].checkpoint, 'not that of any batch'],
    ['/blocks/latest', { ...FORK.blocks[3], diff: undefined }, 'two blocks numbered 3'],
  ])('finds a wrong answer to %s', async (wrong, answer, cause) => {
    const { node, options } = await setUp();
    node.tamper = (route, data) => (route === wrong ? answer : data);
    await expect(audit(options)).rejects.toThrow(cause);
  });

  /** The bodies from 5 up to 9 are in cold storage, and their ids come from `ids`. */
  async function setUpGap(ids) {
    const { node, options, chain } = await setUp();
    node.intercept = ({ route, query }, response) => {
      const from = Number(query.from);
      const end = route === '/txs' ? from + Number(query.limit) : from + 1;
      if (route.endsWith('/txs') && from < 9 && end > 5) return refuse(response, 'pruned');
      const width = /^\/tile\/entries\/000\.p\/(\d+)/.exec(route)?.[1];
      if (!width) return false;
      response.end(entryBundle(ids.slice(0, Number(width)).map(fromHex)));
      return true;
    };
    return { options, chain };
  }

  it('checks the ids of transactions in cold storage, as a follower that starts after them does', async () => {
    const ids = HONEST.txs.map(({ id }) => id);
    const honest = await setUpGap(ids);
    expect((await audit(honest.options)).unread).toMatchObject([{ kind: 'transactions', start: 5, end: 9 }]);
    expect((await honest.chain.follow({ from: 9 }).next()).value.text()).toBe('tx 9');

    const forged = await setUpGap(ids.with(6, txId('evil')));
    await expect(audit(forged.options)).rejects.toThrow(VerificationError);
    await expect(forged.chain.follow({ from: 9 }).next()).rejects.toThrow(VerificationError);
  });

  it('fails on a chain that does not extend a saved checkpoint', async () => {
    await expect(audit((await setUp()).options, { since: FORK.batches[2].checkpoint })).rejects.toThrow(
      'does not extend',
    );
  });
});
