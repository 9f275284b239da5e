import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Listener } from '@pawl/server';
import { startNode, type StartNodeOptions } from 'pawl';
import {
  callsTo,
  dial,
  expectProblem,
  head,
  MAIN,
  NEVER_MS,
  send,
} from '../packages/server/src/fixtures/served-node';
import { subscribe } from '../packages/server/src/fixtures/subscriber';
import { onTestEnd, scratchDirectory } from '../test/support/cleanup';
import * as opening from './open-node';

jest.mock('./open-node', () => {
  const actual = jest.requireActual('./open-node');
  return { ...actual, openNode: jest.fn(actual.openNode) };
});
const openNode = jest.mocked(opening.openNode);

const http = { port: 0 };
const patient = {
  chains: {
    main: {
      batch: { maxDelayMs: NEVER_MS },
      block: { timeMs: NEVER_MS },
      settlement: { kind: 'manual' as const },
    },
  },
};
const configError = (cause: string) => ({ name: 'ConfigError', message: expect.stringContaining(cause) });

async function innerNode() {
  const opened: opening.OpenNode = await openNode.mock.results.at(-1)?.value;
  return opened.node;
}

async function start(options: StartNodeOptions = {}) {
  const node = await startNode({ data: scratchDirectory(), logLevel: 'silent', ...options });
  onTestEnd(node.close);
  return { node, ...callsTo(node.url ?? '') };
}

it('runs without HTTP unless asked, and keeps what it took', async () => {
  const data = scratchDirectory();
  const { node } = await start({ data });
  expect(node.url).toBeNull();
  await node.chain().submit('a');
  await node.close();
  await node.closed;
  expect((await start({ data })).node.status().chains).toMatchObject([{ name: 'main', size: 1 }]);
});

it('reads a config file, and gives the app to its only chain', async () => {
  const directory = scratchDirectory();
  const [configFile, app] = [join(directory, 'pawl.yaml'), join(directory, 'app.ts')];
  writeFileSync(configFile, 'chains:\n  game: {}\n');
  writeFileSync(app, 'export default { name: "answer", version: "1", execute: (): number => 42 };');
  const { node } = await start({ configFile, app });
  expect((await node.chain('game').submit('a', { wait: 'executed' })).receipt?.output).toBe(42);
});

it('names what is wrong with its options, and creates nothing', async () => {
  const port = Number(new URL((await start({ http })).url).port);
  const data = join(scratchDirectory(), 'data');
  const cases: [StartNodeOptions, string][] = [
    [{ http: { port } }, `127.0.0.1:${port}: the port is in use`],
    [{ http: { port: 70_000 } }, 'from 0 to 65535'],
    [{ http: { host: '' } }, 'The host'],
    [{ http, config: { chains: { main: { readTokenEnv: 'TEST_UNSET' } } } }, 'TEST_UNSET, which is not set'],
    [{ config: {}, configFile: 'pawl.yaml' }, 'not both'],
    [{ config: { chains: { a: {}, b: {} } }, app: 'app.ts' }, 'no chain "main"'],
    [{ app: {} as string }, 'the path of a module'],
  ];
  for (const [options, cause] of cases)
    await expect(start({ data, ...options })).rejects.toMatchObject(configError(cause));
  expect(existsSync(data)).toBe(false);
});

it('answers 503 until it has recovered, and gives its port back if it cannot', async () => {
  const probe = await Listener.bind(http);
  const { url } = probe;
  const port = Number(new URL(url).port);
  await probe.close();
  openNode.mockImplementationOnce(async () => {
    expectProblem(await send(`${url}/readyz`), 503, 'unavailable', 'starting');
    throw new Error('damaged');
  });
  await expect(start({ http: { port } })).rejects.toThrow('damaged');
  expect((await (await start({ http: { port } })).get('/readyz')).status).toBe(200);
});

it('batches and seals as it closes, gives waiters 202, and ends streams after their tails', async () => {
  const { node, url, post, untilUsed } = await start({ http, config: patient });
  const txs = await subscribe(`${url}${MAIN}/stream/txs`);
  const blocks = await subscribe(`${url}${MAIN}/stream/blocks`);
  await node.chain().submit('a', { wait: 'executed' });
  const waiter = post(`${MAIN}/txs?wait=finalized`, 'a');
  await untilUsed('waitingTxs', 1);
  const late = dial(url, head(`POST ${MAIN}/txs`, { 'content-length': 1 }));
  await untilUsed('admittedBytes', 1);

  const closing = node.close();
  late.socket.write('b');
  await late.read(/503.*shutting down/s);
  await closing;
  expect(await waiter).toMatchObject({ status: 202, json: { status: 'sealed', batch: 1 } });
  await txs.untilStory('0 b1');
  expect(blocks.events).toMatchObject([{ data: { number: 1 } }]);
  expect([txs.response.complete, blocks.response.complete]).toEqual([true, true]);
});

it('is not ready once it begins to stop, and does not wait for a client that never finishes', async () => {
  const { node, url, get, untilUsed } = await start({ http });
  dial(url, head(`POST ${MAIN}/txs`, { 'content-length': 1 }));
  await untilUsed('admittedBytes', 1);
  await (await innerNode()).drain();
  expectProblem(await get('/readyz'), 503, 'unavailable', 'shutting down');
  await node.close();
  await node.closed;
});

it('answers 503, closes its port and rejects `closed` when the node fails', async () => {
  const { node, url, post, untilUsed } = await start({ http, config: patient });
  await node.chain().submit('a');
  const waiter = post(`${MAIN}/txs?wait=finalized`, 'a');
  await untilUsed('waitingTxs', 1);
  await untilUsed('admittedBytes', 0);
  (await innerNode()).log.journal.fail(new Error('the disk is gone'));
  expectProblem(await waiter, 503, 'unavailable');
  await expect(node.closed).rejects.toThrow('the disk is gone');
  await (await Listener.bind({ port: Number(new URL(url).port) })).close();
});
