import { setImmediate as settle } from 'node:timers/promises';
import { systemClock } from './clock';
import { Turns } from './turns';

function setUp(isShared = true) {
  const deferred = [];
  const turns = new Turns({ ...systemClock, defer: (callback) => void deferred.push(callback) }, isShared);
  const done = [];
  /** What each pass of the event loop gets done, until nothing waits. The first is the present one. */
  async function passes() {
    const all = [];
    do {
      if (all.length > 0) for (const callback of deferred.splice(0)) callback();
      await settle();
      all.push(done.splice(0).join(', '));
    } while (deferred.length > 0);
    return all;
  }
  async function work(line, name, count, bytesOf) {
    for await (const { start, end } of line.slices(count, bytesOf)) done.push(`${name} ${start}-${end}`);
  }
  return { turns, done, passes, work };
}

it('gives lines a slice each in turn, however many callers wait in one', async () => {
  const { turns, passes, work } = setUp();
  const [busy, other] = [turns.line(), turns.line()];
  for (const name of ['a', 'b', 'c']) void work(busy, name, 2048);
  void work(other, 'other', 3072);
  expect(await passes()).toEqual([
    'a 0-1024, other 0-1024',
    'b 0-1024',
    'other 1024-2048',
    'c 0-1024',
    'other 2048-3072',
    'a 1024-2048',
    'b 1024-2048',
    'c 1024-2048',
  ]);
});

it('cuts by bytes too, and gives what is larger than a slice a turn to itself', async () => {
  const { turns, passes, work } = setUp();
  const sizes = [2 ** 17, 2 ** 17, 2 ** 20, 1];
  void work(turns.line(), 'a', sizes.length, (i) => sizes[i]);
  expect(await passes()).toEqual(['a 0-2', 'a 2-3', 'a 3-4']);
});

it('neither cuts nor delays work if the thread is not shared', async () => {
  const { turns, passes, work } = setUp(false);
  const line = turns.line();
  for (const name of ['a', 'b']) void work(line, name, 10_000, () => 1000);
  expect(await passes()).toEqual(['a 0-10000, b 0-10000']);
});

it('lets small work share a turn, and still makes a long row of it wait', async () => {
  const { turns, done, passes } = setUp();
  const line = turns.line();
  for (let i = 0; i < 9; i++) void line.take({ items: 256 }).then(() => done.push(i));
  expect(await passes()).toEqual(['0, 1, 2, 3', '4, 5, 6, 7', '8']);
});
