import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { eventKey, pack, Space, under } from '@pawl/journal';
import { encodeEvent } from '@pawl/runtime';
import {
  contentsOf,
  copyOf,
  DAMAGE,
  filesOf,
  servedBy,
  startTally,
  tamper,
  writeHistory,
} from '../../../test/support/history';
import { checkDirectory, readEvents, rebuildDirectory, repairDirectory } from './index';

const ZEROS = '0'.repeat(64);
const table = (letter) => under(pack(Space.projections, Buffer.from(letter)));

async function lastIn(reader, range) {
  for await (const entry of reader.scan(range, { reverse: true, limit: 1 })) return entry;
  throw new Error('The range is empty');
}

async function lastEvent(data, type) {
  let last;
  await readEvents(data, { type }, async (entry) => void (last = entry));
  return last;
}

const bumped = (bytes, at = bytes.length - 1) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);
const replaced = (bytes, from, to) => Buffer.from(Buffer.from(bytes).toString().replace(from, to));

test('a sound directory passes, and no file of it changes', async () => {
  const { data, offset, served } = await writeHistory();
  const before = contentsOf(data);
  const { chainHash, root } = served.batches.batches.at(-1);
  expect(await checkDirectory(data)).toMatchObject({
    ok: true,
    offset,
    chains: {
      main: { size: 90, chainHash, root, batches: 10, blocks: 10, heads: { crossFinalized: { number: 9 } } },
    },
    problems: [],
  });
  expect(contentsOf(data)).toEqual(before);
});

test('a key that is missing, wrong or extra in any table is found, and a rebuild mends it', async () => {
  const history = await writeHistory();
  const ranges = [...'aAbBdlorsx'].map(table).concat(under(Space.snapshots));
  const changes = [
    ({ key }) => ({ kind: 'delete', key }),
    ({ key, value }) => ({ kind: 'put', key, value: bumped(value, value.length >> 1) }),
    ({ key, value }) => ({ kind: 'put', key: Buffer.concat([key, Buffer.of(9)]), value }),
  ];
  const cases = ranges.map((range, i) => [range, changes[(i + 1) % 3]]);
  cases.push([under(Space.idIndex), changes[1]]);
  for (const [range, change] of cases) {
    const data = copyOf(history.data);
    await tamper(data, async (reader) => [change(await lastIn(reader, range))]);
    const { problems } = await checkDirectory(data);
    expect([range.start.toString(), problems]).toMatchObject([
      range.start.toString(),
      [{ remedy: `Run \`pawl replay --data ${data} --rebuild\`` }],
    ]);
    await rebuildDirectory(data);
    expect((await checkDirectory(data)).problems).toEqual([]);
  }
});

test('a wrong projection is placed at the offset that wrote it', async () => {
  const { data, served } = await writeHistory();
  await tamper(data, async (reader) => [{ kind: 'delete', key: (await lastIn(reader, table('b'))).key }]);
  const { offset } = await lastEvent(data, 'BlockSealed');
  expect((await checkDirectory(data)).problems).toMatchObject([
    { kind: 'projection', offset, chain: 'main' },
  ]);
  await rebuildDirectory(data);
  expect(await servedBy((await startTally({}, { data })).chain)).toEqual(served);
});

test('an event that was changed behind its checksums is found at its offset', async () => {
  const history = await writeHistory();
  const forgeries = [
    ['TxsSequenced', (e) => ({ bodies: bumped(e.bodies) }), /body of transaction 89/],
    ['TxsSequenced', () => ({ chainHash: ZEROS }), /chain hash/],
    ['BatchSigned', (e) => ({ batch: { ...e.batch, timestamp: 1 } }), /does not match its hash/],
    [
      'BatchSigned',
      (e) => ({ batch: { ...e.batch, signature: Buffer.alloc(64).toString('base64') } }),
      /not signed/,
    ],
    [
      'BatchSigned',
      (e) => ({ frontier: { ...e.frontier, hashes: e.frontier.hashes.toReversed() } }),
      /another tree/,
    ],
    ['BlockOpened', () => ({ configHash: ZEROS }), /another config/],
    [
      'BlockSealed',
      (e) => ({ block: { ...e.block, signature: Buffer.alloc(64).toString('base64') } }),
      /not signed/,
    ],
    ['BlockSealed', () => ({ sources: [{ chain: 'other', block: 1 }] }), /other sources/],
    [
      'TxsExecuted',
      (e) => ({ results: replaced(e.results, '"output":', '"output":1') }),
      /receiptsRoot/,
      'BlockSealed',
    ],
  ];
  for (const [type, forge, cause, foundAt = type] of forgeries) {
    const data = copyOf(history.data);
    const entry = await lastEvent(data, type);
    const { offset } = await lastEvent(data, foundAt);
    const { payload } = encodeEvent({ ...entry, event: { ...entry.event, ...forge(entry.event) } });
    await tamper(data, async () => [{ kind: 'put', key: eventKey('main', entry.offset), value: payload }]);
    const { problems } = await checkDirectory(data);
    expect(problems[0]).toMatchObject({ kind: 'event', offset, problem: expect.stringMatching(cause) });

    expect(await repairDirectory(data, { acceptLoss: true })).toMatchObject({
      outcome: 'repaired',
      lostTail: { last: history.offset },
    });
    const repaired = await checkDirectory(data);
    expect([repaired.problems, repaired.offset < offset, repaired.offset >= offset - 3]).toEqual([
      [],
      true,
      true,
    ]);
  }
});

test('a missing event and a key from nowhere are found', async () => {
  const { data, offset } = await writeHistory();
  const stray = copyOf(data);
  await tamper(data, async () => [{ kind: 'delete', key: eventKey('main', offset - 5) }]);
  expect((await checkDirectory(data)).problems).toMatchObject([{ offset: offset - 5 }]);
  await tamper(stray, async () => [{ kind: 'put', key: Buffer.from('graffiti'), value: Buffer.of(1) }]);
  expect((await checkDirectory(stray)).problems).toMatchObject([
    { problem: expect.stringMatching(/did not put there/) },
  ]);
  expect(await repairDirectory(stray)).toMatchObject({ outcome: 'repaired', offset, lostTail: null });
});

test('with a segment away, the check names it and goes on behind it, and a rebuild wipes nothing', async () => {
  const { data, offset } = await writeHistory();
  const [first, second] = filesOf(data, /\.seg$/);
  rmSync(join(data, first));
  DAMAGE.flipped(join(data, second));
  const before = contentsOf(data);
  expect(await checkDirectory(data)).toMatchObject({
    ok: false,
    offset,
    chains: { main: { size: 90 } },
    problems: [
      { offset: 1, problem: `${first} is missing` },
      { kind: 'segment', problem: expect.stringContaining(`${second} is damaged`) },
    ],
  });
  await expect(rebuildDirectory(data)).rejects.toThrow(`${first} is missing`);
  expect(contentsOf(data)).toEqual(before);
});
