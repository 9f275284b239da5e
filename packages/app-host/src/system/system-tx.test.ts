// An honest node makes no false claims, so these are made by hand.
import { INBOX_PREFIX, SYSTEM_PREFIX, systemBody } from '@pawl/actors';
import { MemoryChain } from '../testing/memory-chain';

const NOW = 1000;

async function start(verdict = 'this') {
  const calls = [];
  const hook = (name) => () => void calls.push(name);
  const chain = new MemoryChain({ chain: 'c', origin: 'o', params: {}, maxGas: 100, time: NOW });
  await chain.load({
    name: 'a',
    version: '1',
    genesis: (ctx) => [10, 20, NOW + 1].forEach((at) => ctx.schedule(`t${at}`, at)),
    ...Object.fromEntries(
      ['prepare', 'check', 'execute', 'onTimer', 'onLog'].map((name) => [name, hook(name)]),
    ),
  });
  chain.logs.push({ chain: 'east', block: 1, logIndex: 0, topic: 'a', data: 1 });
  chain.storage.apply([[`${INBOX_PREFIX}east`, '[]']]);
  Object.assign(chain.storage, { searchDueLog: async () => verdict });
  const everything = () => chain.storage.scan({ start: '', end: 'z', limit: 100, reverse: false });
  return { chain, calls, everything };
}

const stamped = (claim, salt = 'test') => systemBody(claim, { salt, asOf: 0 });
const timer = { kind: 'timer', key: 't10', at: 10, setting: 0 };
const log = { kind: 'log', chain: 'east', block: 1, logIndex: 0 };

test.each([
  ['onTimer', timer],
  ['onLog', log],
])('a true claim reaches %s, and no other hook', async (hook, claim) => {
  const { chain, calls } = await start();
  expect(await chain.execute([stamped(claim)])).toMatchObject([{ outcome: 'succeeded' }]);
  expect(calls).toEqual([hook]);
});

test.each([
  ['no JSON', Buffer.concat([SYSTEM_PREFIX, Buffer.from('{')])],
  ['null', Buffer.concat([SYSTEM_PREFIX, Buffer.from('null')])],
  ['another salt', stamped(timer, 'other')],
  ['an unknown kind', stamped({ kind: 'mint' })],
  ['a time that is no number', stamped({ ...timer, at: '10' })],
  ['filters that are null', stamped({ kind: 'subscribe', chain: 'east', filters: [null] })],
  ['a timer that was never set', stamped({ ...timer, key: 't1' })],
  ['another setting of a timer', stamped({ ...timer, setting: 1 })],
  ['a timer that is not the first', stamped({ ...timer, key: 't20', at: 20 })],
  ['a timer before its time', stamped({ ...timer, key: `t${NOW + 1}`, at: NOW + 1 })],
  ['a log that skips another', stamped(log), 'earlier'],
  ['a log that is not due', stamped(log), 'none'],
  ['a log that is not final', stamped(log), 'not_yet'],
  ['a pass over a log that is due', stamped({ ...log, kind: 'pass' }), 'this'],
])('a body with %s reaches no hook, and changes nothing', async (_, body, verdict = 'this') => {
  const { chain, calls, everything } = await start(verdict);
  const before = await everything();
  expect(await chain.execute([body])).toMatchObject([
    { code: 'app', reason: expect.stringContaining('no effect'), consumed: [] },
  ]);
  expect([calls, await everything()]).toEqual([[], before]);
});

test('a timer that the same run has set does not fire before its time', async () => {
  const chain = new MemoryChain({ chain: 'c', origin: 'o', params: {}, maxGas: 100, time: NOW });
  await chain.load({
    name: 'a',
    version: '1',
    execute: (_, ctx) => ctx.schedule('a', NOW + 1),
    onTimer() {},
  });
  const early = stamped({ kind: 'timer', key: 'a', at: NOW + 1, setting: 0 });
  expect(await chain.execute([Buffer.from('a'), early])).toMatchObject([
    { outcome: 'succeeded' },
    { reason: expect.stringContaining('older than') },
  ]);
});
