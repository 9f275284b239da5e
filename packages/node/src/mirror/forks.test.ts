// An operator that signs what no Pawl node would. Its chain is made by hand here.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { enteredTo } from '@pawl/actors';
import * as p from '@pawl/protocol';
import { systemClock } from '@pawl/runtime';
import { readManifest } from '@pawl/state-tree';
import { eventually } from '../../../../test/support/eventually';
import { keyOfChain, startMirror } from '../../../../test/support/mirrors';
import { TEST_SIGNER } from '../../../../test/support/node';
import { policyFile, witnessSigner } from '../../../../test/support/witnessing';

const ORIGIN = 'example.com/main';
const KEY = p.parseVerifierKey(keyOfChain());
const OTHER = 'ab'.repeat(32);
const CONFIG = { app: null, maxTxs: 10, maxBytes: 1000, maxGas: 1000 };

/** A batch and a block for each body. Each hook may change what is signed. */
function chainOf(
  bodies,
  { batch = (fields) => fields, block = (fields) => fields, entry = (hex) => hex } = {},
) {
  const ids = bodies.map((body) => p.fromHex(p.txId(body)));
  const [batches, blocks] = [[], []];
  for (let number = 0; number <= bodies.length; number++) {
    const chainHash = p.extendChainHash(p.ZERO_HASH, Buffer.concat(ids.slice(0, number)));
    const place = { number, start: Math.max(0, number - 1), end: number, timestamp: 1, chainHash };
    const root = p.merkleRoot(ids.slice(0, number));
    batches.push(
      p.signBatch(
        ORIGIN,
        batch({ ...place, parent: batches.at(-1)?.hash ?? p.ZERO_HASH, root }),
        TEST_SIGNER,
      ),
    );
    const parent = blocks.at(-1) ?? { hash: p.ZERO_HASH, stateHash: p.ZERO_HASH };
    const hashes = {
      receiptsRoot: p.EMPTY_ROOT,
      stateHash: p.nextStateHash(parent.stateHash, {}),
      configHash: OTHER,
    };
    blocks.push(p.signBlock(ORIGIN, block({ ...place, ...hashes, parent: parent.hash }), TEST_SIGNER));
  }
  const entries = blocks.map(({ hash }, number) => p.fromHex(entry(hash, number)));
  const head = { origin: `${ORIGIN}/blocks`, size: entries.length, root: p.merkleRoot(entries) };
  const checkpoint = p.toUtf8(p.signCheckpoint(head, TEST_SIGNER));
  const leavesOf = (all) => async () => p.entryHashes(all);
  const routes = {
    getChain: () => ({}),
    getBatch: () => batches.at(-1),
    listBatches: ({ from }) => ({ batches: batches.slice(from) }),
    listTxs: ({ from, limit }) => p.toFrames(bodies.slice(from, from + limit).map(p.toUtf8)).bytes,
    getInclusionProof: async ({ index, size }) => ({
      hashes: await p.inclusionProof(index, size, leavesOf(ids)),
    }),
    getBlock({ number }) {
      if (number >= blocks.length) throw new Error(`there is no block ${number}`);
      return { ...blocks.at(-1), config: CONFIG };
    },
    listBlocks: ({ from }) => ({ blocks: blocks.slice(from) }),
    getBlockLogCheckpoint: () => checkpoint,
    getBlockLogConsistencyProof: async ({ from, to }) => ({
      hashes: await p.consistencyProof(from, to, leavesOf(entries)),
    }),
    getBlockLogTile({ tile }) {
      const { level, width } = p.parseTilePath(`tile/${tile}`);
      return (level === 'entries' ? p.entryBundle : p.entryHashes)(entries.slice(0, width));
    },
  };
  async function get(name, values) {
    const answer = await routes[name](values);
    return ArrayBuffer.isView(answer) ? answer : p.toUtf8(JSON.stringify(answer));
  }
  return { get, batches, blocks };
}

/** The source serves whatever chain `shown` has at the time. */
async function mirrorOf(shown, data = undefined, clock = undefined) {
  const openSource = ({ url }) => ({ url, get: (name, values) => shown.chain.get(name, values) });
  const config = { witness: { name: 'witness.example/w1' } };
  return startMirror('http://source.test', {
    openSource,
    mirror: { lostUpTo: shown.lostUpTo },
    witnessSigner: witnessSigner(1),
    config,
    data,
    clock,
  });
}

const checked = (mirror, block) =>
  eventually(() => expect(mirror.chain.headsNow().localFinalized?.number).toBe(block));
const offer = (mirror, { checkpoint }) =>
  mirror.node.addCheckpoint(p.formatAddCheckpoint({ oldSize: 0, proof: [], note: checkpoint }));

async function evidenceOf(mirror) {
  await eventually(() => expect(mirror.mirror().halted?.evidence).toEqual(expect.any(String)));
  return JSON.parse(readFileSync(mirror.mirror().halted.evidence, 'utf8'));
}

const at = (number, change) => (fields) => (fields.number === number ? { ...fields, ...change } : fields);
const rootAt = (number) => (hex, each) => (each === number ? hex + p.ZERO_HASH : hex);

test.each([
  ['another batch of the same number', 'batches', ['a', 'x'], {}],
  ['another batch 0', 'batches', [], { batch: at(0, { timestamp: 2 }) }],
  ['a batch that follows another history', 'batches', ['a', 'x', 'c'], {}],
  ['a batch that is older than its parent', 'batches', ['a', 'b', 'c'], { batch: at(3, { timestamp: 0 }) }],
  ['another block of the same number', 'blocks', ['a', 'b'], { block: at(2, { timestamp: 2 }) }],
  ['a block that follows another history', 'blocks', ['a', 'b', 'c'], { block: at(2, { timestamp: 2 }) }],
  ['a block that is older than its parent', 'blocks', ['a', 'b', 'c'], { block: at(3, { timestamp: 0 }) }],
  ['a block of other transactions', 'order', ['a', 'b', 'c'], { block: at(3, { chainHash: OTHER }) }],
  [
    'a batch of other transactions than the next',
    'order',
    ['a', 'b', 'c', 'd'],
    { batch: at(3, { chainHash: OTHER }) },
  ],
  ['a batch with a false root', 'tree', ['a', 'b', 'c'], { batch: at(3, { root: OTHER }) }],
  ['a transaction sequenced again', 'duplicate', ['a', 'b', 'a'], {}],
  ['a transaction twice in one step', 'duplicate', ['a', 'b', 'c', 'c'], {}],
  ['another block log of the same size', 'checkpoints', ['a', 'b'], { entry: rootAt(1) }],
  ['a longer block log that began otherwise', 'checkpoints', ['a', 'b', 'c'], { entry: rootAt(1) }],
  [
    'an entry of another block',
    'entry',
    ['a', 'b', 'c'],
    { entry: (hex, number) => (number === 3 ? OTHER : hex) },
  ],
])('%s halts a mirror, and its signatures prove it', async (_, kind, bodies, hooks) => {
  const shown = { chain: chainOf(['a', 'b']) };
  const mirror = await mirrorOf(shown);
  await checked(mirror, 2);
  const [, , honest] = shown.chain.batches;
  shown.chain = chainOf(bodies, hooks);

  const evidence = await evidenceOf(mirror);
  // A source that changes between two requests may show the same fork in its block log first.
  expect([kind, ...(kind === 'batches' || kind === 'blocks' ? ['checkpoints', 'blocks'] : [])]).toContain(
    evidence.exhibit.kind,
  );
  expect(p.checkEvidence(evidence, KEY)).toMatchObject({ isProof: true });
  expect(mirror.chain.headsNow().localFinalized.number).toBe(2);
  expect((await offer(mirror, honest)).status).toBe(422);
  expect(mirror.node.status().actors).toContainEqual(
    expect.objectContaining({ actor: 'mirror', health: 'failed' }),
  );
});

test('a signed receipt in the place of another halts a mirror, and proves the fault', async () => {
  const outcome = { outcome: 'succeeded', code: null, reason: null, output: null, gasUsed: 0 };
  const receipts = [{ index: 7, id: p.txId('a'), ...outcome, logs: [], consumed: [] }];
  const { get } = chainOf(['a'], { block: at(1, { receiptsRoot: p.receiptsRoot(receipts) }) });
  const withReceipts = (name, values) =>
    values.receipts
      ? p.toUtf8(JSON.stringify({ blocks: [{}, { receipts, diff: {} }].slice(values.from) }))
      : get(name, values);

  const evidence = await evidenceOf(await mirrorOf({ chain: { get: withReceipts } }));
  expect(p.checkEvidence(evidence, KEY)).toEqual({
    isProof: true,
    signed: 'block 1, whose receipt for transaction 0 has another index',
  });
  expect(() => p.checkEvidence({ ...evidence, exhibit: { ...evidence.exhibit, index: 7 } }, KEY)).toThrow();
});

test('a second history that only the witness is offered halts the mirror until its evidence is moved away', async () => {
  const shown = { chain: chainOf(['a', 'b', 'c']) };
  const mirror = await mirrorOf(shown);
  expect((await offer(mirror, shown.chain.batches[1])).status).toBe(200);
  await checked(mirror, 3);
  expect((await offer(mirror, chainOf(['a', 'x']).batches[2])).status).toBe(422);
  expect(p.checkEvidence(await evidenceOf(mirror), KEY).signed).toContain('differ in their first 2 entries');
  const file = mirror.mirror().halted.evidence;
  await mirror.node.close();

  shown.chain = chainOf(['a', 'b', 'c', 'd']);
  const again = await mirrorOf(shown, mirror.data);
  expect(again.mirror().halted).toMatchObject({ evidence: file });
  await again.node.close();
  writeFileSync(file, '{}');
  await expect(mirrorOf(shown, mirror.data)).rejects.toThrow(`${file} is no evidence about this chain`);
  rmSync(file);
  await checked(await mirrorOf(shown, mirror.data), 4);
});

test('a tree that has gone past a block whose root must be checked begins again', async () => {
  const bodies = ['a', 'b', 'c'];
  const shown = { chain: chainOf(bodies, { entry: (hex, number) => (number === 3 ? hex + OTHER : hex) }) };
  const clock = { ...systemClock, setTimeout: (callback, ms) => setTimeout(callback, Math.min(ms, 100)) };
  const mirror = await mirrorOf(shown, undefined, clock);
  expect((await evidenceOf(mirror)).exhibit.kind).toBe('root');
  await eventually(async () =>
    expect(await mirror.node.log.read((view) => readManifest(view, 'main'))).toMatchObject({ block: 3 }),
  );
  await mirror.node.close();
  shown.chain = chainOf(bodies, { entry: rootAt(2) });
  await checked(await mirrorOf(shown, mirror.data, clock), 3);
});

test('a checkpoint whose data no source gives is not cosigned, and status says so', async () => {
  const mirror = await mirrorOf({ chain: chainOf(['a']) });
  expect(await offer(mirror, chainOf(['a', 'b']).batches[2])).toMatchObject({
    status: 503,
    retryAfterSeconds: 1,
  });
  expect(mirror.mirror()).toMatchObject({
    halted: null,
    waiting: 'its witness is offered size 2 of the transaction log, and it has checked 1',
  });
});

test("nothing that an honest operator has signed passes for proof, and nor does another key's fault", () => {
  const { batches, blocks } = chainOf(['a', 'b', 'c', 'd']);
  const [id, frontier] = [
    p.txId('d'),
    p.appendIds(p.EMPTY_FRONTIER, p.fromHex(['a', 'b', 'c'].map(p.txId).join(''))).frontier,
  ];
  const [, , , parent, batch] = batches;
  const check =
    (exhibit, key = KEY) =>
    () =>
      p.checkEvidence({ format: p.EVIDENCE_FORMAT, exhibit }, key);
  const hashes = [p.leafHash(p.fromHex(p.txId('b')))];
  for (const exhibit of [
    { kind: 'batches', first: batches[1], second: batches[1] },
    { kind: 'batches', first: batches[1], second: batches[2] },
    { kind: 'batches', first: batches[1], second: batches[3] },
    { kind: 'blocks', first: blocks[2], second: blocks[1] },
    {
      kind: 'checkpoints',
      smaller: batches[1].checkpoint,
      larger: batches[2].checkpoint,
      prefixRoot: batches[1].root,
      hashes,
    },
    { kind: 'tree', parent, batch, frontier, ids: id },
    { kind: 'order', header: blocks[3], batch, chainHash: parent.chainHash, ids: id },
  ])
    expect(check(exhibit)).toThrow('can all be part of one history');

  // The root of six leaves, passed off as their frontier, grows into another root than that of seven.
  const [six, seven] = chainOf([...'abcdefg']).batches.slice(6);
  const short = { kind: 'tree', parent: six, batch: seven, frontier: { size: 6, hashes: [six.root] } };
  expect(check({ ...short, ids: p.txId('g') })).toThrow('the frontier does not fit its size');
  expect(check({ kind: 'tree', parent, batch, frontier, ids: OTHER })).toThrow('ids do not lead');
  expect(check({ kind: 'order', header: blocks[2], batch, chainHash: parent.chainHash, ids: id })).toThrow(
    'ids do not lead',
  );
  expect(
    check({
      kind: 'checkpoints',
      smaller: batches[1].checkpoint,
      larger: batches[2].checkpoint,
      prefixRoot: OTHER,
      hashes,
    }),
  ).toThrow('does not extend');
  expect(check({ kind: 'constructor' })).toThrow('no known kind');
  expect(check({ kind: 'entry' })).toThrow(p.VerificationError);

  const fork = { kind: 'batches', first: batches[2], second: chainOf(['a', 'x']).batches[2] };
  expect(check(fork)()).toMatchObject({ isProof: true });
  expect(check(fork, p.parseVerifierKey(p.verifierKeyOf(ORIGIN, witnessSigner(1).publicKey)))).toThrow(
    'is not signed by',
  );
});

test('a checkpoint that was lost with its operator is refused, and halts no mirror that expects it', async () => {
  const mirror = await mirrorOf({ chain: chainOf(['a', 'b', 'c']), lostUpTo: { txs: 2 } });
  await checked(mirror, 3);
  const { batches } = chainOf(['a', 'x', 'y']);
  expect((await offer(mirror, batches[2])).status).toBe(422);
  expect(mirror.mirror().halted).toBeNull();
  await offer(mirror, batches[3]);
  expect(mirror.mirror().halted).not.toBeNull();
});

test.each([
  ['a shorter history', ['a', 'x'], {}],
  ['a longer history', ['a', 'x', 'c', 'd'], {}],
  ['other blocks', ['a', 'b', 'c', 'd'], { block: at(2, { timestamp: 0 }) }],
  ['a longer block log', ['a', 'b', 'c', 'd'], { entry: rootAt(1) }],
])(
  'a source that shows %s, which may be lost with its operator, halts no mirror that expects it',
  async (_, bodies, hooks) => {
    const shown = { chain: chainOf(['a', 'b', 'c']), lostUpTo: { txs: 4, blocks: 5 } };
    const mirror = await mirrorOf(shown);
    await checked(mirror, 3);
    await eventually(() => expect(enteredTo(mirror.node.log.durable, 'main')).toBe(4));
    shown.chain = chainOf(bodies, hooks);
    await eventually(() => expect(mirror.mirror().sources[0].trouble).toContain('two histories'));
    expect(mirror.mirror().halted).toBeNull();

    shown.chain = chainOf(['a', 'b', 'c', 'd', 'e']);
    await checked(mirror, 5);
    shown.chain = chainOf(['a', 'b', 'c', 'd', 'x']);
    expect(p.checkEvidence(await evidenceOf(mirror), KEY).isProof).toBe(true);
  },
);

test('a lost block log from one source does not keep a mirror from the true one', async () => {
  const lost = chainOf(['a', 'b'], { entry: (hex, number) => (number === 2 ? OTHER : hex) });
  const chains = { 'http://heir.test': chainOf(['a', 'b']), 'http://stale.test': lost };
  const openSource = ({ url }) => ({ url, get: chains[url].get });
  const mirror = await startMirror(Object.keys(chains), { openSource, mirror: { lostUpTo: { blocks: 3 } } });
  await eventually(() => expect(enteredTo(mirror.node.log.durable, 'main')).toBe(3));
  expect(mirror.mirror().halted).toBeNull();
});

test('a second history that has a quorum halts a mirror, whatever may be lost', async () => {
  const { get } = chainOf(['a', 'b']);
  const { checkpoint } = chainOf(['a', 'x']).batches[2];
  const cosigned = p.toUtf8(checkpoint + p.cosign(checkpoint, 'witness.example/w1', witnessSigner(1), 1));
  const mirror = await startMirror('http://source.test', {
    openSource: ({ url }) => ({
      url,
      get: (name, values) => (name === 'getCheckpoint' ? cosigned : get(name, values)),
    }),
    main: { witnesses: { policy: policyFile(1, [1]) } },
    mirror: { lostUpTo: { txs: 9, blocks: 9 } },
  });
  expect((await evidenceOf(mirror)).exhibit.kind).toBe('checkpoints');
});

test('entries are not cosigned before the mirror holds a checkpoint that it could hand on', async () => {
  const bodies = Array.from({ length: 30 }, (_, i) => `tx ${i}`);
  const [far, near] = [chainOf(bodies), chainOf(bodies.slice(0, 2))];
  const get = (name, values) => (name.includes('BlockLog') ? far : near).get(name, values);
  const mirror = await mirrorOf({ chain: { get } });
  await eventually(() => expect(enteredTo(mirror.node.log.durable, 'main')).toBe(3));
  const checkpoint = new TextDecoder().decode(await near.get('getBlockLogCheckpoint'));
  expect((await offer(mirror, { checkpoint })).status).toBe(503);
});

test('false entries that come while the last ones are not yet on disk are a failure of the source, and no damage', async () => {
  const [all, first] = [chainOf(['a', 'b', 'c']), chainOf(['a', 'b'])];
  let blockLog = () => Promise.reject(new Error('not yet'));
  const get = (name, values) => (name.includes('BlockLog') ? blockLog : all.get)(name, values);
  const mirror = await mirrorOf({ chain: { get } });
  await eventually(() => expect(mirror.chain.lastSealed()).toBe(3));
  mirror.storage.hold();
  blockLog = first.get;
  await eventually(() => expect(enteredTo(mirror.node.log.latest, 'main')).toBe(3));

  const lies = chainOf(['a', 'b', 'x']);
  await new Promise((resolve) => {
    blockLog = (name, values) =>
      values.tile?.startsWith('entries') ? (resolve(null), lies.get(name, values)) : all.get(name, values);
  });
  await sleep(100);
  mirror.storage.release();
  await eventually(() => expect(mirror.mirror().sources[0].trouble).toContain('does not extend'));
  blockLog = all.get;
  await eventually(() => expect(enteredTo(mirror.node.log.durable, 'main')).toBe(4));
});

test("a block that waits is dropped once no source has it, and the heir's block takes its place", async () => {
  const lost = chainOf(['a', 'b'], { block: at(2, { configHash: p.ZERO_HASH }) });
  const withoutConfig = (name, values) =>
    values.config && values.number === 2 ? Promise.reject(new Error('withheld')) : lost.get(name, values);
  const shown = { chain: { get: withoutConfig } };
  const mirror = await mirrorOf(shown);
  await eventually(() => expect(mirror.mirror().waiting).toContain('withheld'));

  shown.chain = chainOf(['a']);
  await eventually(() => expect(mirror.mirror().sources[0].blocks).toBe(2));
  shown.chain = chainOf(['a', 'b']);
  await checked(mirror, 2);
  expect([(await mirror.chain.block(2)).hash, mirror.mirror().halted]).toEqual([
    shown.chain.blocks[2].hash,
    null,
  ]);
});

test('a source that gives its pages slowly has one step for only so long', async () => {
  const chain = chainOf(['a', 'b', 'c', 'd'].map((letter) => letter.repeat(1 << 20)));
  let skippedMs = 0;
  const stepsFrom = [];
  function get(name, values) {
    if (name === 'listBatches') stepsFrom.push(values.from);
    if (name !== 'listTxs') return chain.get(name, values);
    skippedMs += 6000;
    return chain.get(name, { ...values, limit: 1 });
  }
  const clock = { ...systemClock, monotonic: () => systemClock.monotonic() + skippedMs };
  await checked(await mirrorOf({ chain: { get } }, undefined, clock), 4);
  expect(stepsFrom).toEqual([0, 3]);
});
