import { readFileSync, renameSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { systemClock } from '@pawl/runtime';
import { eventually } from '../../../test/support/eventually';
import { addBlocks, DAMAGE, filesOf, servedBy } from '../../../test/support/history';
import { MemoryObjectStore } from '../../../test/support/memory-object-store';
import { startTestNode } from '../../../test/support/node';
import { warnOfMissingStore } from './archive-errors';
import { parseConfig } from './config/load';

const CHAIN = { settlement: { finalizeAfterMs: 0 }, archive: { keepBytes: 0, segmentBytes: 3000 } };
/** The uploader's rests pass a hundred times as fast. */
const clock = {
  ...systemClock,
  setTimeout: (run, ms) => setTimeout(run, ms > 400 && ms <= 10_000 ? ms / 100 : ms),
};
const localFiles = (data) => filesOf(data, /\.seg$/).map((name) => join(data, name));
const statusOf = (node) => node.status().objectStore;
const uploaderOf = (node) => node.status().actors.find(({ actor }) => actor === 'uploader');

function start(objectStore, localBytes, options = {}) {
  const config = { chains: { main: CHAIN, side: CHAIN }, objectStore: objectStore?.settings(localBytes) };
  return startTestNode({ config, objectStore, clock, ...options });
}

/** A stopped node with archive files of both chains, and no object store so far. */
async function archived() {
  const { node, chain, data } = await start();
  for (let round = 0; round < 3; round++)
    for (const name of ['main', 'side']) await addBlocks(node.chain(name), 1);
  await eventually(() =>
    expect(
      node
        .status()
        .actors.filter(
          ({ actor, lag, state }) =>
            actor === 'pruner' && (state === 'short' || (state === 'idle' && lag === 0)),
        ),
    ).toHaveLength(2),
  );
  const served = await servedBy(chain);
  await node.close();
  return { data, served, files: localFiles(data), store: new MemoryObjectStore() };
}

test('the newest localBytes of all chains stay, and a changed object is replaced before its file goes', async () => {
  const { data, served, files, store } = await archived();
  const byAge = files.toSorted((a, b) => a.slice(-20).localeCompare(b.slice(-20)));
  const newest = byAge.slice(-2);
  const localBytes = newest.reduce((sum, file) => sum + statSync(file).size, 0);
  const first = await start(store, localBytes, { data });
  await eventually(() =>
    expect([store.objects.size, statusOf(first.node).localBytes]).toEqual([files.length, localBytes]),
  );
  expect(localFiles(data)).toEqual(newest.toSorted());
  await first.node.close();

  const name = [...store.objects.keys()].find((each) => each.startsWith(basename(newest[0])));
  const good = readFileSync(newest[0]);
  store.objects.set(name, Buffer.from('changed since its upload'));
  const { chain } = await start(store, 0, { data });
  await eventually(() => expect(localFiles(data)).toEqual([]));
  expect(store.objects.get(name)).toEqual(good);
  expect(await servedBy(chain)).toEqual(served);
});

test('a file that is damaged or in cold storage holds up no other, and is uploaded once it is back', async () => {
  const { data, served, files, store } = await archived();
  const [away, damaged] = files;
  renameSync(away, `${away}.away`);
  DAMAGE.flipped(damaged, 0.1);
  const { node, chain } = await start(store, 0, { data });
  await eventually(() =>
    expect([localFiles(data), uploaderOf(node).error]).toEqual([
      [damaged],
      expect.stringContaining(`${basename(damaged)} is damaged`),
    ]),
  );
  expect(store.objects.size).toBe(files.length - 2);
  await eventually(() =>
    expect(statusOf(node)).toMatchObject({
      pending: [
        { chain: 'main', files: 1 },
        { chain: 'side', files: 0 },
      ],
      trouble: null,
    }),
  );

  DAMAGE.flipped(damaged, 0.1);
  renameSync(`${away}.away`, away);
  await eventually(() => expect([localFiles(data), uploaderOf(node).error]).toEqual([[], null]));
  expect(await servedBy(chain)).toEqual(served);
});

test('no file goes while a member of the cluster could not read the event, or while the store refuses writes', async () => {
  const { data, files, store } = await archived();
  let obstacle = 'a member runs an earlier release';
  store.before = (method) => method === 'put' && Promise.reject(new Error('AccessDenied'));
  const { node } = await start(store, 0, { data, formatGuard: { obstacle: () => obstacle } });
  await eventually(() =>
    expect(uploaderOf(node)).toMatchObject({
      state: 'idle',
      lag: files.length,
      error: expect.stringContaining('upgraded'),
    }),
  );
  expect(store.requests).not.toContain('put');

  obstacle = null;
  await eventually(() =>
    expect(statusOf(node).trouble).toBe('s3://memory/pawl cannot be written: AccessDenied'),
  );
  expect(localFiles(data)).toEqual(files);
  store.before = () => undefined;
  await eventually(() => expect([localFiles(data), statusOf(node).trouble]).toEqual([[], null]));
  await node.close();

  const { chain } = await start(undefined, 0, { data });
  await expect(chain.txs()).rejects.toMatchObject({
    code: 'pruned',
    detail: expect.stringContaining('is in an object store: s3://memory/pawl'),
  });
});

test('the config takes a bucket with or without a prefix, and keeps credentials from apps', () => {
  const parse = (objectStore) => parseConfig({ objectStore });
  expect(parse({ url: 's3://bucket/' }).objectStore).toEqual({
    url: 's3://bucket',
    endpoint: null,
    region: null,
    localBytes: 1e10,
  });
  expect(parse({ url: 's3://my.bucket/a/b' }).secretVariables).toContain('AWS_SECRET_ACCESS_KEY');
  for (const url of [
    undefined,
    'https://bucket/a',
    's3://',
    's3://key:secret@bucket',
    's3://bucket/../a',
    's3://bucket//a',
  ])
    expect(() => parse({ url })).toThrow(/objectStore.url .*must be a URL such as s3:/);
  expect(() => parse({ url: 's3://bucket', endpoint: 'http://key:secret@127.0.0.1' })).toThrow(
    'objectStore.endpoint',
  );
});

test("a reader is not told the store's own words, and a start without the store warns", async () => {
  const { data, store } = await archived();
  const first = await start(store, 0, { data });
  await eventually(() => expect(localFiles(data)).toEqual([]));
  store.before = () => Promise.reject(new Error('the role of some account may not read this'));
  await expect(first.chain.txs({ from: 0 })).rejects.toMatchObject({
    code: 'unavailable',
    detail: expect.not.stringContaining('account'),
  });
  await first.node.close();

  const warn = jest.fn();
  const { node } = await start(undefined, 0, { data });
  await warnOfMissingStore(node.log.journal, { warn });
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('no objectStore'), { url: store.url });
});
