import { readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { eventKey, MAX_INLINE_BYTES, openDirectory } from '@pawl/journal';
import {
  addBlocks,
  bodiesOf,
  contentsOf,
  copyOf,
  DAMAGE,
  EAGER,
  filesOf,
  servedBy,
  startTally,
  tamper,
  writeHistory,
} from '../../../test/support/history';
import { checkDirectory, readEvents, repairDirectory } from './index';

const logOf = (data) => join(data, filesOf(data, /^journal.*\.log$/).at(-1));

/** Flips a bit in the body of a transaction, in the file that holds it. */
function flipBody(data, pattern, index) {
  const [body] = bodiesOf(index, 1);
  const file = join(
    data,
    filesOf(data, pattern).find((name) => readFileSync(join(data, name)).includes(body)),
  );
  DAMAGE.flipped(file, (readFileSync(file).indexOf(body) + 30) / statSync(file).size);
}

test('mending one file does not give up a segment that is in cold storage', async () => {
  const { data } = await writeHistory();
  DAMAGE.removed(join(data, filesOf(data, /\.seg$/)[0]));
  DAMAGE.removed(join(data, 'FORMAT'));
  expect(await repairDirectory(data)).toMatchObject({ outcome: 'repaired', lostSegments: [] });
  expect(filesOf(data, /\.lost$/)).toEqual([]);
});

test('a sound directory needs no repair', async () => {
  const { data } = await writeHistory();
  const before = contentsOf(data);
  expect(await repairDirectory(data, { acceptLoss: true })).toMatchObject({ outcome: 'sound' });
  expect(contentsOf(data)).toEqual(before);
});

test('a flipped log says exactly what is lost, changes nothing unless told to, and keeps a copy', async () => {
  const { data, served, offset } = await writeHistory();
  flipBody(data, /\.log$/, 75);
  const before = contentsOf(data);
  const lostTail = {
    last: offset,
    chains: [{ chain: 'main', start: 70, end: 90, exact: true, nextBatch: 8, nextBlock: 8 }],
  };
  const refused = await repairDirectory(data);
  expect(refused).toMatchObject({ outcome: 'refused', lostTail });
  expect((await checkDirectory(data)).problems).toMatchObject([{ offset: refused.lostTail.first }]);
  expect(contentsOf(data)).toEqual(before);

  const { kept } = await repairDirectory(data, { acceptLoss: true });
  const originals = before.filter(([name]) => /^journal|^high-water/.test(name));
  expect(contentsOf(kept)).toEqual(expect.arrayContaining(originals));
  const lost = readFileSync(join(kept, 'lost-transactions.jsonl'), 'utf8').trim().split('\n');
  expect(lost.map((line) => JSON.parse(line))).toEqual(
    served.txs.slice(80).map(({ index, id, body }) => ({ chain: 'main', index, id, body })),
  );
  expect(readFileSync(join(data, 'READ-ONLY'), 'utf8')).toMatch(/loss/);

  const { chain } = await startTally(EAGER, { data });
  expect((await chain.txs()).txs).toEqual(served.txs.slice(0, 70));
  expect(await chain.submit(bodiesOf(85, 1)[0])).toMatchObject({ index: 70, duplicate: false });
});

test('a log cut anywhere is repaired between two decisions, and needs no segment', async () => {
  const history = await writeHistory();
  const continuing = new Set();
  await readEvents(
    history.data,
    {},
    async ({ offset, continues }) => void (continues && continuing.add(offset)),
  );
  const offsets = [];
  for (const fraction of [0, 0.15, 0.3, 0.6, 0.9]) {
    const data = copyOf(history.data);
    truncateSync(logOf(data), Math.floor(statSync(logOf(data)).size * fraction));
    rmSync(join(data, 'archive'), { recursive: true });
    const { offset, lostTail } = await repairDirectory(data, { acceptLoss: true });
    expect(lostTail).toMatchObject({ first: offset + 1, last: history.offset, chains: [{ exact: false }] });
    expect(lostTail.chains[0].start).toBeGreaterThanOrEqual(60);
    expect(continuing.has(offset)).toBe(false);
    offsets.push(offset);
  }
  expect(offsets).toEqual([...new Set(offsets)].sort((a, b) => a - b));
});

test('a table that is damaged outside its events loses nothing, and one damaged in them loses the rest', async () => {
  const { data, served, offset } = await writeHistory();
  const inEvents = copyOf(data);
  const table = join(data, filesOf(data, /\.sst$/).at(0));
  DAMAGE.flipped(table, readFileSync(table).lastIndexOf('main/sequencer') / statSync(table).size);
  expect(await repairDirectory(data)).toMatchObject({ outcome: 'repaired', offset, lostTail: null });
  expect(await servedBy((await startTally({}, { data })).chain)).toEqual(served);

  flipBody(inEvents, /\.sst$/, 55);
  const { lostTail } = await repairDirectory(inEvents);
  expect(lostTail.chains).toMatchObject([{ start: 50, end: 90, exact: true }]);
});

test('a blob file is read without the MANIFEST, and damage in it loses the events from there on', async () => {
  const { chain, data, crash } = await startTally();
  const count = Math.ceil(MAX_INLINE_BYTES / 100);
  for (let run = 0; run < 3; run++) await chain.submitMany(bodiesOf(run * count, count));
  await crash();
  await (await openDirectory(data, 'write')).close();
  const [flipped, cut] = [copyOf(data), copyOf(data)];

  DAMAGE.removed(join(data, filesOf(data, /MANIFEST/)[0]));
  expect(await repairDirectory(data)).toMatchObject({ outcome: 'repaired', lostTail: null });

  flipBody(flipped, /\.blob$/, count + 5);
  expect((await checkDirectory(flipped)).ok).toBe(false);
  const { lostTail } = await repairDirectory(flipped, { acceptLoss: true });
  expect(lostTail.chains).toMatchObject([{ start: count, end: 3 * count }]);
  expect(await checkDirectory(flipped)).toMatchObject({ ok: true, chains: { main: { size: count } } });

  DAMAGE.truncated(join(cut, filesOf(cut, /\.blob$/)[0]), 0.9);
  expect(await repairDirectory(cut)).toMatchObject({
    outcome: 'refused',
    lostTail: { chains: [{ start: 0 }] },
  });
});

test('without its MANIFEST and a segment, it says which file would save the rest', async () => {
  const { chain, node, data } = await startTally(EAGER);
  await addBlocks(chain, 5);
  const [name] = filesOf(data, /\.seg$/);
  await node.log.journal.reclaim('main', node.log.journal.low);
  await node.close();
  for (const each of [name, ...filesOf(data, /MANIFEST/)]) rmSync(join(data, each));
  const { outcome, lostTail } = await repairDirectory(data);
  expect([outcome, lostTail.first, lostTail.segments]).toEqual([
    'refused',
    1,
    [name.replace('archive/', '')],
  ]);
});

test('a segment that is given up costs its bodies and nothing else', async () => {
  const { data, served, offset } = await writeHistory();
  const [name] = filesOf(data, /\.seg$/);
  DAMAGE.flipped(join(data, name));
  const refused = await repairDirectory(data);
  expect(refused).toMatchObject({
    outcome: 'refused',
    offset,
    lostTail: null,
    lostBodies: [{ chain: 'main', start: 0 }],
  });
  await repairDirectory(data, { acceptLoss: true });
  expect([filesOf(data, /READ-ONLY/), (await checkDirectory(data)).ok]).toEqual([[], true]);

  const [{ end }] = refused.lostBodies;
  const { chain } = await startTally({}, { data });
  await expect(chain.txs({ from: end - 1 })).rejects.toMatchObject({
    code: 'pruned',
    detail: expect.stringContaining(name),
  });
  expect((await chain.txs({ from: end })).txs).toEqual(served.txs.slice(end));
  expect(await chain.submit(bodiesOf(0, 1)[0])).toMatchObject({ index: 0, duplicate: true });
});

test('with the high-water file gone as well, a damaged store may have lost more than can be seen', async () => {
  const { data } = await writeHistory();
  for (const name of ['high-water', 'journal/CURRENT']) rmSync(join(data, name));
  expect(await repairDirectory(data)).toMatchObject({
    outcome: 'refused',
    lostTail: { last: null, chains: [{ start: 90, exact: false }] },
  });
});

test('the first half of a decision goes with its second', async () => {
  const { data } = await writeHistory();
  let opened;
  await readEvents(data, { type: 'BlockOpened' }, async (entry) => void (opened = entry));
  expect(opened.continues).toBe(true);
  await tamper(data, async () => [
    { kind: 'put', key: eventKey('main', opened.offset + 1), value: Buffer.from('garbage') },
  ]);
  expect(await repairDirectory(data)).toMatchObject({ outcome: 'refused', offset: opened.offset - 1 });
});
