import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../../../test/support/eventually';
import { caughtUp, startMirror, startServed } from '../../../../test/support/mirrors';
import { httpSource } from './http-source';

const config = { chains: { main: { block: { timeMs: 0 }, batch: { maxDelayMs: 0 } } } };

/** Each request first waits for `before`, which is given the source's place in the list. */
function mirrorOf(urls, before) {
  const names = urls.map((_, at) => `http://source-${at}.test`);
  function openSource(target) {
    const at = names.indexOf(target.url);
    const { get } = httpSource({ ...target, url: urls[at] });
    return { url: target.url, get: async (name, ...rest) => (await before(at, name), get(name, ...rest)) };
  }
  return startMirror(names, { openSource });
}

test('a slow source that is always first with the news does not keep a quick one from being asked', async () => {
  const operator = await startServed({ config });
  const pagesFrom = [];
  const mirror = await mirrorOf([operator.url, operator.url], async (source, name) => {
    if (source === 1 && name === 'getBatch') await sleep(80);
    if (name !== 'listTxs') return;
    pagesFrom.push(source);
    if (source === 0) await sleep(1100);
  });
  for (let i = 0; i < 5; i++) {
    await operator.chain.submit(`tx ${i}`);
    await caughtUp(mirror, operator);
  }
  expect(pagesFrom.filter((source) => source === 1).length).toBeGreaterThan(2);
});

test('another mirror is asked seldom while the operator answers, and as often once it does not', async () => {
  const operator = await startServed({ config });
  const other = await startMirror(operator.url);
  await caughtUp(other, operator);
  let [polls, isDown] = [[0, 0], false];
  await mirrorOf([operator.url, other.url], (source, name) => {
    if (name === 'getBatch') polls[source]++;
    if (isDown && source === 0) throw new Error('down');
  });
  await eventually(() => expect(polls[0]).toBeGreaterThan(16));
  expect(polls[1]).toBeLessThan(12);
  [polls, isDown] = [[0, 0], true];
  await eventually(() => expect(polls[0]).toBeGreaterThan(16));
  expect(polls[1]).toBeGreaterThan(12);
});
