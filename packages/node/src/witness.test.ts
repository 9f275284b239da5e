import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as p from '@pawl/protocol';
import { checkDirectory } from '@pawl/recovery';
import { systemClock } from '@pawl/runtime';
import { eventually } from '../../../test/support/eventually';
import { MemoryObjectStore } from '../../../test/support/memory-object-store';
import { TEST_SIGNER } from '../../../test/support/node';
import {
  MAIN_KEY,
  ORIGIN,
  requestFor,
  startWitness,
  witnessKey,
  witnessSigner,
} from '../../../test/support/witnessing';
import { MAX_WAITING_IN_GATE } from '../../actors/src/witness/screen';
import vectors from '../../protocol/src/fixtures/proof-vectors.json';
import { parseConfig } from './config/load';

const mockGates = new Map();
jest.mock('../../actors/src/witness/gates', () => ({ gatesOf: () => mockGates }));
afterEach(() => mockGates.clear());

const noteOf = (body) => p.parseAddCheckpoint(body).note;
const sizesOf = (node) => node.status().witness.logs.map(({ size }) => size);

async function start(options = {}) {
  const started = await startWitness(1, options);
  const add = async (...args: Parameters<typeof requestFor>) =>
    started.node.addCheckpoint(await requestFor(...args));
  return { node: started.node, data: started.data, storage: started.storage, crash: started.crash, add };
}

test('it gives the cosignature of the known answers, for the block log of a chain whose key it has', async () => {
  const { seedHex, time, line, verifierKey } = vectors.cosignature;
  const { node } = await start({
    witnessSigner: p.signerFromSeed(p.fromHex(seedHex)),
    clock: { ...systemClock, now: () => time * 1000 + 999 },
    config: { witness: { logs: [p.verifierKeyOf('example.com/main', TEST_SIGNER.publicKey)] } },
  });
  expect(await node.addCheckpoint(`old 0\n\n${vectors.blockLog.checkpoint}`)).toMatchObject({
    status: 200,
    text: line,
  });
  expect(node.status()).toMatchObject({
    chains: [],
    witness: { verifierKey, logs: [{ origin: 'example.com/main/blocks', size: 2 }] },
  });
});

test('each wrong request gets the status code of the spec, and changes nothing', async () => {
  const { node, add } = await start();
  const withProof = (body) => body.replace('\n\n', `\n${p.toBase64(new Uint8Array(32))}\n\n`);
  const emptyWithRoot = p.signCheckpoint(
    { origin: `${ORIGIN}/main`, size: 0, root: p.ZERO_HASH },
    TEST_SIGNER,
  );
  expect((await node.addCheckpoint(`old 0\n\n${emptyWithRoot}`)).status).toBe(422);
  expect((await node.addCheckpoint(withProof(await requestFor(0, 3)))).status).toBe(422);
  expect(await add(2, 3)).toEqual({ status: 409, contentType: 'text/x.tlog.size', text: '0\n' });
  expect((await add(0, 0)).status).toBe(200);
  expect(node.offset).toBe(0);
  expect((await add(0, 3)).status).toBe(200);

  const good = await requestFor(3, 5);
  const cases = [
    [400, ''],
    [400, good.replace('old 3', 'old 03')],
    [400, good.slice(0, -1)],
    [400, await requestFor(6, 5)],
    [403, await requestFor(3, 5, { signer: witnessSigner(9) })],
    [403, good.replace('\n5\n', '\n6\n')],
    [404, await requestFor(3, 5, { origin: 'other.example/main' })],
    [409, await requestFor(0, 5)],
    [409, await requestFor(2, 2)],
    [422, await requestFor(3, 5, { history: 'b' })],
    [422, `old 3\n\n${noteOf(good)}`],
    [422, withProof(await requestFor(3, 3))],
    [422, await requestFor(3, 3, { history: 'b' })],
  ];
  const answers = await Promise.all(cases.map(([, body]) => node.addCheckpoint(body)));
  expect(answers.map(({ status }) => status)).toEqual(cases.map(([status]) => status));
  expect(answers[7]).toEqual({ status: 409, contentType: 'text/x.tlog.size', text: '3\n' });
  expect(node.status().actors.find(({ actor }) => actor === 'witness').error).toContain('a second history');

  // The same checkpoint is cosigned again without an event, and signatures of unknown keys are ignored.
  expect((await add(3, 3)).status).toBe(200);
  expect(node.offset).toBe(1);
  const stored = [];
  node.log.subscribe(({ event }) => stored.push(event.checkpoint));
  const { text } = await node.addCheckpoint(good + p.cosign(noteOf(good), 'stranger', witnessSigner(9), 1));
  expect(p.cosignatureBy(noteOf(good) + text, p.parseWitnessKey(witnessKey(1)))).toBe(text);
  expect(stored).toEqual([noteOf(good)]);
});

test('of concurrent requests for many histories, one is cosigned', async () => {
  const { node, add } = await start();
  await add(0, 1);
  const bodies = await Promise.all(
    Array.from({ length: 40 }, (_, i) => requestFor(1, 2 + (i % 5), { history: `h${i}` })),
  );
  const answers = await Promise.all(bodies.map((body) => node.addCheckpoint(body)));
  const cosigned = bodies
    .filter((_, i) => answers[i].status === 200)
    .map((body) => p.parseCheckpoint(noteOf(body)));
  expect(cosigned).toHaveLength(1);
  expect(node.status().witness.logs).toEqual(cosigned);
});

test('no answer shows a checkpoint before it is durable', async () => {
  const { add, storage } = await start();
  storage.hold();
  const answers = [add(0, 3), add(3, 3), add(0, 4)];
  expect(await Promise.race([...answers, sleep(100, 'none')])).toBe('none');
  storage.breakWith(new Error('the disk is gone'));
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([503, 503, 503]);
});

test('its events are archived, and it remembers them after a crash and a replay', async () => {
  const config = { witness: { archive: { keepBytes: 0, segmentBytes: 2000 } } };
  const first = await start({ config });
  for (let size = 1; size <= 20; size++) await first.add(size - 1, size);
  const segments = () => readdirSync(join(first.data, 'archive')).filter((name) => name.endsWith('.seg'));
  await eventually(() => expect(segments().length).toBeGreaterThan(2));
  await first.crash();
  expect(await checkDirectory(first.data)).toMatchObject({ ok: true, chains: {} });
  const second = await start({ config, data: first.data });
  expect(await second.add(0, 21, { history: 'b' })).toMatchObject({ status: 409, text: '20\n' });
});

test('its archive files go to an object store, as those of a chain do', async () => {
  const objectStore = new MemoryObjectStore();
  const config = {
    witness: { archive: { keepBytes: 0, segmentBytes: 2000 } },
    objectStore: objectStore.settings(),
  };
  const { add, data, crash } = await start({ config, objectStore });
  for (let size = 1; size <= 20; size++) await add(size - 1, size);
  await eventually(() =>
    expect([objectStore.objects.size > 2, readdirSync(join(data, 'archive'))]).toEqual([true, []]),
  );
  await crash();
  expect(await checkDirectory(data, undefined, objectStore)).toMatchObject({ ok: true, from: 0 });
});

test("a cluster's leader cosigns nothing while a member could not read the event", async () => {
  let obstacle = 'a member runs an earlier release';
  const { add } = await start({ formatGuard: { obstacle: () => obstacle } });
  expect((await add(0, 1)).status).toBe(503);
  obstacle = null;
  expect((await add(0, 1)).status).toBe(200);
});

describe('a gate', () => {
  const gate = (admit) =>
    mockGates.set(`${ORIGIN}/main`, { key: p.parseVerifierKey(MAIN_KEY), gate: { admit } });

  it('makes its log known, and decides after the signature and before the old size', async () => {
    const { add, node } = await start({ config: { witness: { logs: [] } } });
    const admit = jest.fn(async ({ size }) => ['', 'checked', 'behind', 'refused'][size]);
    gate(admit);
    expect((await add(0, 1, { signer: witnessSigner(9) })).status).toBe(403);
    expect((await add(0, 0)).status).toBe(200);
    expect(admit).not.toHaveBeenCalled();
    expect((await add(0, 1)).status).toBe(200);
    expect(await add(0, 2)).toMatchObject({ status: 503, retryAfterSeconds: 1 });
    expect(await add(0, 3)).toMatchObject({
      status: 422,
      text: expect.stringContaining('does not hold that history'),
    });
    expect(sizesOf(node)).toEqual([1]);
  });

  it('holds a bounded number of requests, and holds up no other log', async () => {
    const { add, node } = await start();
    let open;
    const opened = new Promise((resolve) => (open = resolve));
    gate(() => opened);
    const body = await requestFor(0, 2);
    const waiting = Array.from({ length: MAX_WAITING_IN_GATE }, () => node.addCheckpoint(body));
    expect(await node.addCheckpoint(body)).toMatchObject({
      status: 503,
      text: expect.stringContaining('too many'),
    });
    expect((await add(0, 1, { origin: `${ORIGIN}/main/blocks` })).status).toBe(200);
    open('checked');
    expect((await Promise.all(waiting)).filter(({ status }) => status === 200)).toHaveLength(1);
    expect((await add(2, 3)).status).toBe(200);
  });
});

test('the config names what is wrong with a witness, and keeps the chains that it lists', () => {
  const witness = { name: 'w' };
  expect(() => parseConfig({ witness: {} })).toThrow('witness.name is missing');
  expect(() => parseConfig({ witness: { ...witness, logs: [witnessKey(1)] } })).toThrow(
    "witness.logs.0 must be a log's",
  );
  const cluster = { etcd: ['http://127.0.0.1:1'], advertise: 'http://127.0.0.1:2' };
  expect(() => parseConfig({ witness, cluster })).toThrow('witness needs keyFile in a cluster');
  expect(Object.keys(parseConfig({ witness, chains: { a: {} } }).chains)).toEqual(['a']);
});
