import { eventually } from '../../../../test/support/eventually';
import { BY_HAND, startInspected, WRITER } from '../fixtures/inspected';
import { createInspection } from '../inspection';

const reasonsOf = async (inspection, chain = 'main') =>
  (await inspection.chain({ chain })).waits.map(
    ({ level, start, end, reason }) => `${level} ${start}-${end}: ${reason}`,
  );

it('says what each range of transactions waits for', async () => {
  const { inspection, write, chain, node } = await startInspected(WRITER, {
    main: { ...BY_HAND, settlement: { kind: 'manual' } },
  });
  for (let block = 1; block <= 2; block++) {
    await write([[]]);
    await chain.flush();
  }
  await chain.settle({ safe: 1 });
  await write([[], []]);
  expect(await reasonsOf(inspection)).toEqual([
    'batched 2-4: The batch is signed once it has 10,000 transactions, or is 60 min old.',
    'sealed 2-4: Block 3 is sealed once it is full, or is 60 min old.',
    'safe 1-2: Settlement is manual, so the operator must report the block as safe.',
    'finalized 0-1: Settlement is manual, so the operator must report the block as finalized.',
  ]);
  expect((await inspection.journey({ chain: 'main', tx: '1' })).waits).toMatchObject([{ level: 'safe' }]);
  expect(await reasonsOf(createInspection(node, null))).toContain('sealed 2-4: The node is not running.');
});

it('says why a timer that is due does not fire', async () => {
  const app = {
    name: 'alarm',
    version: '1',
    execute: (_, ctx) => ctx.schedule('soon', ctx.block.timestamp + 1, { note: 'wake' }),
    onTimer() {},
  };
  const { inspection, chain } = await startInspected(app);
  await chain.submit('set', { wait: 'executed' });
  const timers = () => inspection.timers({ chain: 'main' });
  await eventually(async () =>
    expect((await timers()).obstacle).toMatch(/^Block \d opened before the timer's time/),
  );
  expect((await timers()).timers).toMatchObject([{ key: 'soon', data: { note: 'wake' } }]);
  await chain.pause();
  await chain.flush();
  expect((await timers()).obstacle).toBe('The chain is paused.');
  await chain.resume();
  await eventually(async () => expect(await timers()).toMatchObject({ timers: [], obstacle: null }));
});

it("takes no app's own keys for timers or cursors, on a chain without system transactions", async () => {
  const logging = { ...WRITER, execute: (tx, ctx) => (WRITER.execute(tx, ctx), ctx.emit('topic', null)) };
  const { inspection, write, node } = await startInspected(logging);
  const cursor = { active: true, address: null, topic: null, fromBlock: 0, next: { block: 1, logIndex: 0 } };
  const odd = [{ ...cursor, next: { block: 1, logIndex: 0.5 } }, { ...cursor, topic: 5 }, 1, null];
  for (const value of ['text', ...odd.map((each) => [each])]) {
    await write([
      [
        ['\0pawl/due/soon', 1],
        ['\0pawl/inbox/main', value],
        ['\0pawl/inbox/main\0', [cursor]],
      ],
    ]);
    expect(await inspection.timers({ chain: 'main' })).toMatchObject({ timers: [] });
    expect(await inspection.inbox({ chain: 'main' })).toMatchObject({ sources: [] });
  }
  expect(node.failure).toBeNull();
});

it('says what a system transaction is for, and takes no other body for one', async () => {
  const app = { name: 'alarm', version: '1', execute: (_, ctx) => ctx.schedule('now', 0), onTimer() {} };
  const { inspection, chain } = await startInspected(app);
  const { index } = await chain.submit('set', { wait: 'executed' });
  const purposeOf = async (tx) => (await inspection.journey({ chain: 'main', tx: String(tx) })).purpose;
  expect(await purposeOf(index)).toBeNull();
  await eventually(async () =>
    expect(await purposeOf((await chain.info()).size - 1)).toBe(
      `It is to fire the timer "now", which was set at transaction ${index}.`,
    ),
  );

  const plain = await startInspected({ name: 'plain', version: '1', execute() {} });
  await plain.chain.submit('\0pawl system v1\n{"kind":"open"}');
  expect(await plain.inspection.journey({ chain: 'main', tx: '0' })).toMatchObject({ purpose: null });
});
