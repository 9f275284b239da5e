import { setImmediate as settle } from 'node:timers/promises';
import { ReadQueue } from './read-queue';

it('keeps as many places again for chains that have no read running', async () => {
  const queue = new ReadQueue(2);
  const running = new Map();
  for (const name of ['a1', 'a2', 'a3', 'b1', 'b2', 'c1', 'd1'])
    void queue.run(name[0], () => new Promise((resolve) => running.set(name, resolve)));
  async function finish(name) {
    running.get(name)();
    running.delete(name);
    await settle().then(settle);
    return [...running.keys()];
  }
  expect([...running.keys()]).toEqual(['a1', 'a2', 'b1', 'c1']);
  expect(await finish('a1')).toEqual(['a2', 'b1', 'c1', 'd1']);
  expect(await finish('b1')).toEqual(['a2', 'c1', 'd1', 'b2']);
  for (const name of ['c1', 'd1']) await finish(name);
  expect(await finish('b2')).toEqual(['a2', 'a3']);
});

it.each([
  ['share a pass of the event loop while they are quick', 0, 20],
  ['let the event loop run once they have taken 5 ms', 2, 3],
])('has reads that never wait %s', async (_, msPerRead, inFirstPass) => {
  await settle();
  let reads = 0;
  const now = jest.spyOn(performance, 'now').mockImplementation(() => reads * msPerRead);
  const queue = new ReadQueue(1);
  const whenLoopRan = settle().then(() => reads);
  await Promise.all(Array.from({ length: 20 }, () => queue.run('a', async () => void reads++)));
  now.mockRestore();
  expect(await whenLoopRan).toBe(inFirstPass);
});

it('lets a caller deal with its answer before the next read begins', async () => {
  const queue = new ReadQueue(1);
  const steps = [];
  async function call(name) {
    await queue.run('a', async () => steps.push(`read ${name}`));
    for (let i = 0; i < 20; i++) await Promise.resolve();
    steps.push(`count ${name}`);
  }
  await Promise.all([call(1), call(2)]);
  expect(steps).toEqual(['read 1', 'count 1', 'read 2', 'count 2']);
});
