import * as p from '@pawl/protocol';
import { audit } from './audit';
import { connect } from './connect';
import { FakeNode, refuse } from './fixtures/fake-node';
import { bodiesFrom, History, ORIGIN } from './fixtures/history';
import { verifyReceiptProof, verifyStateProof } from './result-proofs';

const threeBlocks = () => History.of(bodiesFrom(0, 3), bodiesFrom(3, 8));
const FORK = History.of(['fork'], bodiesFrom(1, 8));
const ID = p.txId('tx 4');
const refusal = (cause) => ({ code: 'verification_failed', message: expect.stringContaining(cause) });

async function setUp(history = threeBlocks(), more = {}) {
  const node = await FakeNode.start(history);
  const { verifierKey } = history;
  const options = { url: node.url, verifierKey, ...more };
  return { node, history, verifierKey, options, chain: connect(options) };
}

describe('proveState', () => {
  it('gives proofs of a value and of an absence, which verify again as saved JSON', async () => {
    const { chain, verifierKey } = await setUp();
    for (const [key, value] of [
      ['count', 8],
      ['a&b=/é 😀+', null],
    ]) {
      const saved = JSON.stringify(await chain.proveState(key));
      expect(verifyStateProof(JSON.parse(saved), verifierKey)).toMatchObject({
        key,
        value,
        block: 2,
        checkpoint: { origin: `${ORIGIN}/blocks`, size: 3 },
      });
      expect(() => verifyStateProof({ ...JSON.parse(saved), value: 9 }, verifierKey)).toThrow(
        p.VerificationError,
      );
    }
  });

  it('waits through not_yet, and for a root of minBlock', async () => {
    const waits = [];
    const onRetry = ({ detail }) => waits.push(detail) === 2 && history.seal(['more']);
    const { node, history, chain } = await setUp(threeBlocks(), { onRetry });
    node.intercept = (_, response) => waits.length === 0 && refuse(response, 'not_yet');
    expect(await chain.proveState('count', { minBlock: 3 })).toMatchObject({ value: 9, block: 3 });
    expect(waits).toEqual(['because not_yet', 'no state root covers block 3 yet']);
  });

  it('stops waiting at its timeout, at an abort, and on a chain without roots', async () => {
    const { node, chain } = await setUp();
    await expect(chain.proveState('count', { minBlock: 9, timeoutMs: 30 })).rejects.toMatchObject({
      code: 'not_yet',
    });
    await expect(
      chain.proveState('count', { minBlock: 9, signal: AbortSignal.timeout(30) }),
    ).rejects.toMatchObject({ name: 'TimeoutError' });
    node.intercept = (_, response) => refuse(response, 'not_found');
    await expect(chain.proveState('count')).rejects.toMatchObject({ code: 'not_found' });
  });

  it.each([
    ['\ud800', {}],
    [7, {}],
    ['count', { minBlock: null }],
    ['count', { timeoutMs: NaN }],
  ])('refuses the call with %j and %j', async (key, options) => {
    await expect((await setUp()).chain.proveState(key, options)).rejects.toMatchObject({ code: 'invalid' });
  });

  it('refuses a wrong value, and a true proof of another key', async () => {
    const { node, history, chain } = await setUp();
    node.tamper = (_, proof) => ({ ...proof, value: 9 });
    await expect(chain.proveState('count')).rejects.toMatchObject(refusal('do not lead to its state root'));
    node.tamper = () => history.stateProofOf('absent');
    await expect(chain.proveState('count')).rejects.toMatchObject(refusal('another key'));
  });
});

describe('proveReceipt', () => {
  it('waits, and gives nothing that the signatures leave out', async () => {
    const { node, history, chain, verifierKey } = await setUp();
    const honest = history.receiptProofOf(ID);
    const padded = {
      ...honest,
      note: 'paid',
      receipt: { ...honest.receipt, reason: 'paid' },
      block: { ...honest.block, diff: { paid: true } },
    };
    node.intercept = (_, response) => node.seen.length === 1 && refuse(response, 'not_yet');
    node.tamper = () => padded;
    expect(await chain.proveReceipt(ID)).toEqual(honest);
    expect(verifyReceiptProof(padded, verifierKey)).toEqual({
      receipt: honest.receipt,
      block: honest.block,
      checkpoint: expect.objectContaining({ size: 3 }),
    });
  });

  it('refuses a wrong output, and a true proof of another transaction', async () => {
    const { node, history, chain } = await setUp();
    node.tamper = (_, proof) => ({ ...proof, receipt: { ...proof.receipt, output: 5 } });
    await expect(chain.proveReceipt(ID)).rejects.toMatchObject(refusal('in the receipts of block 2'));
    node.tamper = () => history.receiptProofOf(p.txId('tx 5'));
    await expect(chain.proveReceipt(ID)).rejects.toMatchObject(refusal('another transaction'));
  });
});

describe('proofForContract', () => {
  const contractOf = ({ entries }, ...sizes) => ({
    size: async () => BigInt(sizes.length > 1 ? sizes.shift() : sizes[0]),
    rootAt: async (size) => `0x${p.merkleRoot(entries.slice(0, Number(size)))}`,
  });

  it("keeps its state proof while the chain moves on, and ends at the contract's size", async () => {
    const { node, history, chain } = await setUp();
    const proof = await chain.proveState('count');
    for (const body of ['a', 'b', 'c']) history.seal([body]);
    const hex = (bytes) => `0x${Buffer.from(bytes).toString('hex')}`;
    expect(await chain.proofForContract(proof, contractOf(history, 0, 2, 4))).toEqual({
      key: hex('count'),
      value: hex('8'),
      proof: {
        siblings: [],
        blockNumber: 2n,
        entry: hex(history.entries[2]),
        logSize: 4n,
        logHashes: [p.leafHash(history.entries[3]), p.merkleRoot(history.entries.slice(0, 2))].map(
          (hash) => `0x${hash}`,
        ),
      },
    });
    expect(node.seen.map(({ route }) => route)).toEqual(['/proofs/state', '/block-log/proofs/inclusion']);
  });

  it('waits when a reorg has taken the post away', async () => {
    const { chain } = await setUp();
    const reorged = { size: async () => 3, rootAt: async () => `0x${p.ZERO_HASH}` };
    await expect(
      chain.proofForContract(await chain.proveState('count'), reorged, { timeoutMs: 0 }),
    ).rejects.toMatchObject({ code: 'not_yet' });
  });

  it('refuses the contract of another history, and the proof of an absence', async () => {
    const { history, chain } = await setUp();
    await expect(
      chain.proofForContract(await chain.proveState('count'), contractOf(FORK, 3)),
    ).rejects.toMatchObject(refusal("the contract's root is not"));
    await expect(
      chain.proofForContract(await chain.proveState('absent'), contractOf(history, 3)),
    ).rejects.toMatchObject({ code: 'invalid' });
  });
});

describe('the block log', () => {
  it('has checkpoints that extend earlier ones, and that are not those of the other log', async () => {
    const { node, history, chain } = await setUp();
    expect(await chain.blockLog.checkpoint({ since: history.blockLogCheckpoint(2) })).toMatchObject({
      size: 3,
      root: p.merkleRoot(history.entries),
    });
    await expect(chain.blockLog.checkpoint({ since: FORK.blockLogCheckpoint(2) })).rejects.toMatchObject(
      refusal('does not extend'),
    );
    node.tamper = () => history.batches[2].checkpoint;
    await expect(chain.blockLog.checkpoint()).rejects.toMatchObject(
      refusal(`not signed by ${ORIGIN}/blocks`),
    );
  });

  it('is audited across bundles, also while it is behind the blocks', async () => {
    const { node, history, options } = await setUp(History.of(...bodiesFrom(0, 259).map((body) => [body])));
    node.tamper = (route, data) =>
      route === '/block-log/checkpoint' ? history.blockLogCheckpoint(258) : data;
    node.eventTxs = 100;
    expect(await audit(options)).toMatchObject({ blocks: 260, blockLog: { size: 258, stateRoots: 257 } });
  });

  it.each(['not_found', 'not_yet'])('is left out of an audit of a node that answers %s', async (code) => {
    const { node, options } = await setUp();
    node.intercept = ({ route }, response) => route.startsWith('/block-log/') && refuse(response, code);
    expect(await audit(options)).toMatchObject({ blocks: 3, blockLog: null });
  });

  it("fails an audit if a signed entry is not its block's hash", async () => {
    const history = History.of(['a']);
    history.seal(['b'], { entry: { blockHash: p.ZERO_HASH } });
    await expect(audit((await setUp(history)).options)).rejects.toMatchObject(
      refusal('entry 2 of the block log'),
    );
  });

  it.each([
    ['/block-log/checkpoint', () => FORK.blockLogCheckpoint(), 'not that of its entries'],
    [
      '/block-log/tile/entries/000.p/3',
      (bundle) => bundle.with(-1, bundle.at(-1) ^ 1),
      'not that of its entries',
    ],
    ['/block-log/tile/entries/000.p/3', (bundle) => bundle.subarray(0, -1), 'malformed bundle'],
    ['/block-log/tile/entries/000.p/3', (bundle) => bundle.subarray(0, 34), 'malformed bundle'],
    ['/blocks/latest', () => ({ ...threeBlocks().blocks[1], diff: undefined }), 'withholds block 2'],
  ])('fails an audit at a wrong answer to %s (%#)', async (wrong, change, cause) => {
    const { node, options } = await setUp();
    node.tamper = (route, data) => (route === wrong ? change(data) : data);
    await expect(audit(options)).rejects.toMatchObject(refusal(cause));
  });
});
