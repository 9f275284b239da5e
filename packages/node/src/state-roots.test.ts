import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { blockLog, runTreesInPlace } from '@pawl/actors';
import { checkStateProof, parseVerifierKey, splitHashes, toHex } from '@pawl/protocol';
import { checkDirectory, rebuildDirectory } from '@pawl/recovery';
import { systemClock } from '@pawl/runtime';
import { readManifest, rowsOfTree } from '@pawl/state-tree';
import { NEVER_MS, startAppNode } from '../../../test/support/app-node';
import { eventually } from '../../../test/support/eventually';
import { naiveStateTree } from '../../protocol/src/fixtures/naive-state-tree';

const LONG = 'a value that is too long to fit in its leaf';

/** A transaction is an object of writes. */
const APP = {
  name: 'writes',
  version: '1',
  genesis: (ctx) => ctx.set('founder', LONG),
  execute(tx, ctx) {
    for (const [key, value] of Object.entries(tx.json())) ctx.set(key, value);
  },
};

/** A runner whose jobs can be held before their last step, or made to fail. */
function controlledRunner() {
  const real = runTreesInPlace({
    batchBytes: 1000,
    slice: { changes: 3, pages: 1, valueBytes: 100 },
    unsavedBytes: 1,
    commitBytes: 100,
  });
  const control = { gate: null, failure: null, held: 0 };
  async function run(job) {
    const root = await real.run(job);
    if (control.failure) throw control.failure;
    if (control.gate) await (control.held++, control.gate);
    return root;
  }
  function hold() {
    let open;
    control.gate = new Promise((resolve) => (open = resolve));
    return () => ((control.gate = null), open());
  }
  return Object.assign(control, { hold, runner: { limits: real.limits, run } });
}

/** The tree's waits of some seconds pass a hundred times as fast. */
const HURRIED = {
  ...systemClock,
  setTimeout: (callback, ms) => systemClock.setTimeout(callback, ms >= 3000 && ms <= 30_000 ? ms / 100 : ms),
};

function start({ main, ...options } = {}) {
  const chain = {
    stateRoots: { everyMs: 0 },
    settlement: { finalizeAfterMs: 0 },
    batch: { maxDelayMs: 0 },
    ...main,
  };
  return startAppNode(APP, { block: { timeMs: 0 }, config: { chains: { main: chain } }, ...options });
}

const write = async (chain, writes) => (await chain.submit(JSON.stringify(writes), { wait: 'sealed' })).block;
const logOf = ({ node }) => node.log.durable.of(blockLog, 'main');
const actorOf = ({ node }) => node.status().actors.find(({ actor }) => actor === 'state-tree');
const untilRootOf = (started, block) =>
  eventually(() => expect(logOf(started).newestRoot?.block).toBe(block));

const untilSaved = (started) =>
  eventually(() => expect(actorOf(started).state).toBe('keeping.roots.idle, rows.saved'));

async function verified({ chain }, key) {
  const proof = await chain.stateProof(key);
  checkStateProof(proof, parseVerifierKey((await chain.info()).verifierKey));
  return proof;
}

async function rootOfState({ chain }) {
  const { entries } = await chain.listState({ limit: 10_000 });
  return naiveStateTree(Object.fromEntries(entries.map(({ key, value }) => [key, value]))).root;
}

async function rowsIn({ node }) {
  return node.log.read(async (view) => {
    let rows = 0;
    for await (const row of view.scan(rowsOfTree('main'))) rows += Number(Boolean(row));
    return rows;
  });
}

test('a new chain proves its genesis at once, and then values and absences after each block', async () => {
  const started = await start();
  expect(await verified(started, 'founder')).toMatchObject({ block: 0, value: LONG });

  await untilRootOf(started, await write(started.chain, { a: 1, b: { z: [], y: 'é' }, founder: null }));
  expect(await verified(started, 'b')).toMatchObject({
    block: 1,
    value: { y: 'é', z: [] },
    stateRoot: await rootOfState(started),
  });
  expect(await verified(started, 'founder')).toMatchObject({ block: 1, value: null });
  await expect(started.chain.stateProof('\ud800')).rejects.toMatchObject({ code: 'invalid' });
});

test('a round takes every block since the last, and the last block of an idle chain gets a root', async () => {
  const started = await start({ main: { stateRoots: { everyMs: 700 } } });
  for (let n = 1; n <= 4; n++) await write(started.chain, { [`key ${n}`]: n });
  await untilRootOf(started, 4);
  expect(logOf(started).newestRoot.root).toBe(await rootOfState(started));
  const bundle = Buffer.from(await started.chain.blockLogTile({ level: 'entries', index: 0, width: 5 }));
  // Each entry follows its length in two bytes. Not all five have roots.
  expect(bundle.length).toBeLessThan(5 * 66);
  expect(splitHashes(bundle.subarray(-64)).map(toHex)).toEqual([
    (await started.chain.block(4)).hash,
    logOf(started).newestRoot.root,
  ]);
});

test('however long the rest between rounds is, the last block does not wait for all of it', async () => {
  const started = await start({ main: { stateRoots: { everyMs: 3_600_000 } }, clock: HURRIED });
  await untilRootOf(started, await write(started.chain, { a: 1 }));
});

test('a round reads large results a few at a time', async () => {
  const real = runTreesInPlace();
  const bytesRead = [];
  async function nextWritesOf(job) {
    const some = await job.nextWrites();
    bytesRead.push((some ?? []).reduce((sum, { results, pairs }) => sum + (results ?? pairs).length, 0));
    return some;
  }
  const treeRunner = { ...real, run: (job) => real.run({ ...job, nextWrites: () => nextWritesOf(job) }) };
  const started = await start({ main: { stateRoots: { everyMs: 3_600_000 }, maxTxBytes: 1_000_000 } });
  for (let n = 0; n < 16; n++) await write(started.chain, { big: String(n).padEnd(900_000) });
  await started.crash();
  await untilRootOf(await start({ data: started.data, treeRunner }), 16);
  expect(bytesRead.reduce((sum, bytes) => sum + bytes)).toBeGreaterThan(14_000_000);
  expect(Math.max(...bytesRead)).toBeLessThan(5_000_000);
});

test('while a round changes the tree, execution goes on, and proofs are of the root before it', async () => {
  const control = controlledRunner();
  const started = await start({ treeRunner: control.runner });
  const release = control.hold();
  await write(started.chain, { founder: `${LONG}, changed` });
  await eventually(() => expect(control.held).toBe(1));
  await write(started.chain, { founder: 2 });

  expect(await verified(started, 'founder')).toMatchObject({ block: 0, value: LONG });
  expect(logOf(started).frontier.size).toBe(1);
  release();
  await untilRootOf(started, 2);
  expect(await verified(started, 'founder')).toMatchObject({ block: 2, value: 2 });
});

test('after a crash in a round, the next start gives the last block its root', async () => {
  const control = controlledRunner();
  const first = await start({ treeRunner: control.runner });
  control.hold();
  await write(first.chain, { a: 1, b: LONG });
  await eventually(() => expect(control.held).toBe(1));
  await write(first.chain, { a: null, b: 2 });
  await first.crash();
  expect(await checkDirectory(first.data)).toMatchObject({ ok: true });

  const second = await start({ data: first.data });
  await untilRootOf(second, 2);
  expect(logOf(second).newestRoot.root).toBe(await rootOfState(second));
});

test('a crash loses the rounds that were not saved, and the next start repeats them', async () => {
  const first = await start();
  await untilSaved(first);
  await untilRootOf(first, await write(first.chain, { a: 1, founder: null }));
  const proof = await verified(first, 'a');
  expect(await first.node.log.read((view) => readManifest(view, 'main'))).toMatchObject({ block: 0 });
  await first.crash();

  const second = await start({ data: first.data });
  await eventually(async () => expect(await verified(second, 'a')).toEqual(proof));
});

test('while the tree fails, entries go without roots, and status says why', async () => {
  const control = controlledRunner();
  const started = await start({ treeRunner: control.runner });
  control.failure = new Error('no memory');
  await write(started.chain, { a: 1 });
  await eventually(() =>
    expect(logOf(started)).toMatchObject({ frontier: { size: 2 }, newestRoot: { block: 0 } }),
  );
  expect(actorOf(started)).toMatchObject({
    state: 'stalled',
    lag: 1,
    error: 'blocks go without state roots: no memory',
  });
  await expect(started.chain.stateProof('a')).rejects.toMatchObject({ code: 'not_yet' });
});

test('a round that takes too long lets the block log go on, and the next round gives a root again', async () => {
  const control = controlledRunner();
  const started = await start({ treeRunner: control.runner, clock: HURRIED });
  const release = control.hold();
  await write(started.chain, { a: 1 });
  await eventually(() =>
    expect(logOf(started)).toMatchObject({ frontier: { size: 2 }, newestRoot: { block: 0 } }),
  );
  expect(actorOf(started).error).toContain('a round has taken over 30 s');
  release();
  await eventually(() => expect(actorOf(started)).toMatchObject({ lag: 0, error: null }));
  await untilRootOf(started, await write(started.chain, { a: 2 }));
});

test('a tree whose diffs went to cold storage while it was stalled is built again from the state', async () => {
  const control = controlledRunner();
  const main = { archive: { keepBytes: 0, segmentBytes: 1000 } };
  const first = await start({ main, treeRunner: control.runner });
  await untilSaved(first);
  control.failure = new Error('no memory');
  for (let n = 0; n < 8; n++) await write(first.chain, { [`key ${n}`]: n });
  await eventually(async () => expect((await first.chain.info()).archivedTo).toBeGreaterThan(4));
  await first.node.close();
  rmSync(join(first.data, 'archive'), { recursive: true });

  const second = await start({ main, data: first.data, clock: HURRIED });
  await untilSaved(second);
  await untilRootOf(second, await write(second.chain, { last: 1 }));
  expect(logOf(second).newestRoot.root).toBe(await rootOfState(second));
});

describe('turned on for a chain whose archive files are gone', () => {
  async function oldChain() {
    const old = await start({ main: { stateRoots: null, archive: { keepBytes: 0, segmentBytes: 2000 } } });
    for (let n = 0; n < 12; n++) await write(old.chain, { [`a${n}`]: n, [`b${n}`]: LONG });
    await eventually(async () => expect((await old.chain.info()).archivedTo).toBeGreaterThan(5));
    await expect(old.chain.stateProof('a1')).rejects.toMatchObject({
      code: 'not_found',
      message: expect.stringContaining('stateRoots'),
    });
    await old.node.close();
    for (const name of readdirSync(join(old.data, 'archive'))) rmSync(join(old.data, 'archive', name));
    return old.data;
  }

  test('the tree is built while the state moves, and holds no entry back meanwhile', async () => {
    const control = controlledRunner();
    const release = control.hold();
    const started = await start({ data: await oldChain(), treeRunner: control.runner });
    await eventually(() => expect(control.held).toBe(1));
    const block = await write(started.chain, { a0: null, a1: 'new', zz: 1 });
    await eventually(() =>
      expect(logOf(started)).toMatchObject({ frontier: { size: block + 1 }, newestRoot: null }),
    );
    await expect(started.chain.stateProof('a1')).rejects.toThrow('is being built');

    release();
    await eventually(() =>
      expect(started.chain.stateProof('a1')).rejects.toThrow('the next block will get one'),
    );
    await untilRootOf(started, await write(started.chain, { b2: 0 }));
    expect(await verified(started, 'a1')).toMatchObject({
      value: 'new',
      stateRoot: await rootOfState(started),
    });
  });
});

test("a tree that was built while a block was open is not taken for the last sealed block's", async () => {
  const first = await start();
  await first.node.close();
  await rebuildDirectory(first.data);
  const real = runTreesInPlace();
  let begin;
  const mayBegin = new Promise((resolve) => (begin = resolve));
  const treeRunner = { ...real, run: (job) => mayBegin.then(() => real.run(job)) };
  const second = await start({ data: first.data, treeRunner, block: { timeMs: NEVER_MS } });
  await second.chain.submit('{"open":true}', { wait: 'executed' });
  begin();
  await untilSaved(second);
  await expect(second.chain.stateProof('open')).rejects.toMatchObject({ code: 'not_yet' });
  await second.chain.flush();
  await untilRootOf(second, 1);
  expect(await verified(second, 'open')).toMatchObject({ value: true, stateRoot: await rootOfState(second) });
});

test('the pruner keeps the diffs that the tree still needs', async () => {
  const control = controlledRunner();
  const started = await start({
    main: { archive: { keepBytes: 0, segmentBytes: 1000 } },
    treeRunner: control.runner,
  });
  const release = control.hold();
  for (let n = 0; n < 8; n++) await started.chain.submit(JSON.stringify({ n }), { wait: 'finalized' });
  expect(await started.chain.info()).toMatchObject({ archivedTo: 0 });
  release();
  await eventually(async () => expect((await started.chain.info()).archivedTo).toBeGreaterThan(4));
});

test('after a rebuild the signed roots stand, the tree comes back, and turning roots off removes it', async () => {
  const first = await start();
  await untilRootOf(first, await write(first.chain, { a: 1 }));
  const proof = await verified(first, 'a');
  await first.node.close();
  await rebuildDirectory(first.data);
  expect((await checkDirectory(first.data)).chains.main).toMatchObject({
    loggedBlocks: 2,
    stateRoot: { block: 1, root: proof.stateRoot },
  });

  const second = await start({ data: first.data });
  await eventually(async () => expect(await verified(second, 'a')).toEqual(proof));
  await untilSaved(second);
  expect(await rowsIn(second)).toBe(3);
  await second.node.close();
  expect(await rowsIn(await start({ data: first.data, main: { stateRoots: null } }))).toBe(0);
});

test('replay finds a signed root that is not the root of the state', async () => {
  const real = runTreesInPlace();
  const lying = { limits: real.limits, run: async (job) => (await real.run(job), 'ab'.repeat(32)) };
  const { node, data } = await start({ treeRunner: lying });
  await node.close();
  expect((await checkDirectory(data)).problems).toMatchObject([
    {
      kind: 'event',
      problem: expect.stringMatching(
        /^BlocksLogged .* the state after block 0 has the root \w{64}, and not abab/,
      ),
    },
  ]);
});

test('replay finds a stored tree that is not the state, and a proof from it stops the node', async () => {
  const started = await start();
  const { node, chain, data } = started;
  await untilSaved(started);
  const manifest = await node.log.read((view) => readManifest(view, 'main'));
  expect(manifest).toMatchObject({ block: 0, root: await rootOfState(started) });
  const key = Buffer.concat([rowsOfTree('main').start, Buffer.from('p')]);
  node.log.journal.append({
    records: [],
    writes: [
      { kind: 'put', key, value: new Uint8Array(64) },
      { kind: 'deleteRange', start: Buffer.concat([key, Buffer.of(0)]), end: rowsOfTree('main').end },
    ],
  });
  await node.log.journal.settled();
  await expect(chain.stateProof('founder')).rejects.toThrow('does not lead to the root of block 0');
  await expect(node.closed).rejects.toThrow('pawl replay --rebuild');
  expect((await checkDirectory(data)).problems).toMatchObject([
    { kind: 'projection', problem: 'The state tree of "main" is not the state after block 0' },
  ]);
});
