// Timeouts and memory, with the app in real processes. The two nodes' apps differ only in how hard they work.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { caughtUp, startMirror, startServed } from '../../../../test/support/mirrors';

const LIMIT_MS = 500;

function appFile({ slow = '', hungry = '', timer = '', prepare = '' }) {
  const file = join(scratchDirectory(), 'app.mjs');
  writeFileSync(
    file,
    `const cpuMs = ({ user, system } = process.cpuUsage()) => (user + system) / 1000;
    const spin = (ms) => { for (const end = cpuMs() + ms; cpuMs() < end;); };
    const kept = [];
    const grow = async (mib) => { for (let i = 0; i < mib; i += 16) { kept.push(Buffer.alloc(16 << 20, 1)); await new Promise((go) => setTimeout(go, 5)); } };
    export default {
      name: 'worker', version: '1',
      prepare(tx) { if (tx.text() === 'unprepared') { ${prepare} } },
      async execute(tx, ctx) {
        for (const step of [1, 2]) { ctx.set('step ' + tx.text(), step); ctx.savepoint(); if (step === 1 && tx.text() === 'hungry') { ${hungry} } }
        if (tx.text() === 'slow') { ${slow} }
        if (tx.text() === 'timer') ctx.schedule('t', 0);
      },
      onTimer(_, ctx) { ${timer}; ctx.set('fired', true); },
    };`,
  );
  return file;
}

async function run(theirs, ours, bodies, txTimeoutMs = LIMIT_MS) {
  const block = { timeMs: 10, txTimeoutMs };
  const operator = await startServed({ config: { chains: { main: { app: appFile(theirs), block } } } });
  const receipts = [];
  for (const body of bodies) receipts.push((await operator.chain.submit(body, { wait: 'sealed' })).receipt);
  const mirror = await startMirror(operator.url, { main: { app: appFile(ours), block } });
  return { operator, mirror, codes: receipts.map(({ code }) => code) };
}

const sameState = async (a, b) => expect(await a.chain.listState()).toEqual(await b.chain.listState());

test('a timeout stands if the run here takes over a tenth of the limit, and a timer stays spent', async () => {
  const forever = 'for (;;);';
  const ours = { slow: `spin(${0.6 * LIMIT_MS})`, timer: forever };
  const { operator, mirror, codes } = await run({ slow: forever, timer: forever }, ours, ['slow', 'timer']);
  await eventually(async () =>
    expect(JSON.stringify(await operator.chain.block('latest', { receipts: true }))).toContain('timeout'),
  );
  await eventually(async () =>
    expect((await operator.chain.listState({ prefix: '\0pawl/timer/' })).entries).toEqual([]),
  );
  await caughtUp(mirror, operator);
  expect(codes).toEqual(['timeout', null]);
  expect(mirror.mirror()).toMatchObject({ halted: null, excused: { timeouts: 2 } });
  await sameState(mirror, operator);
});

test('running out of memory stands with the savepoint that it kept, which no receipt shows', async () => {
  const { operator, mirror, codes } = await run(
    { hungry: 'await grow(2000)' },
    { hungry: 'await grow(160)' },
    ['hungry', 'next'],
    20_000,
  );
  await caughtUp(mirror, operator);
  expect([codes, (await mirror.chain.state('step hungry')).value]).toEqual([['limit', null], 1]);
  expect(mirror.mirror()).toMatchObject({ halted: null, excused: { outOfMemory: 1 } });
  await sameState(mirror, operator);
});

test.each([
  ['timeout', 'slow', { slow: 'for (;;);' }, LIMIT_MS],
  ['limit', 'hungry', { hungry: 'await grow(2000)' }, 20_000],
])('a %s of a transaction that is cheap here halts the mirror', async (code, body, theirs, limitMs) => {
  const { mirror, codes } = await run(theirs, {}, [body], limitMs);
  expect(codes).toEqual([code]);
  await eventually(() => expect(mirror.mirror().halted?.finding).toContain(`"code":"${code}"`));
});

test("the mirror's own timeout is tried again with more time, in execute and in prepare, and is no evidence", async () => {
  const slower = `spin(${1.4 * LIMIT_MS})`;
  const { operator, mirror, codes } = await run({}, { slow: slower, prepare: slower }, [
    'slow',
    'unprepared',
  ]);
  await eventually(() => expect(mirror.mirror().waiting).toContain('it does not finish here'));
  await caughtUp(mirror, operator);
  expect(codes).toEqual([null, null]);
  expect(mirror.mirror()).toMatchObject({ halted: null, waiting: null, excused: { timeouts: 0 } });
  await sameState(mirror, operator);
});
