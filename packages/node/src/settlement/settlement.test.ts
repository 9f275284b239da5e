import { eventually } from '../../../../test/support/eventually';
import { startTestNode } from '../../../../test/support/node';
import { startSettling } from './fixtures/settling';

const HOUR_MS = 3_600_000;
const inAnHour = { kind: 'local', finalizeAfterMs: HOUR_MS } as const;

describe('local settlement', () => {
  test('starts at block 0, and takes each block to finalized', async () => {
    const { chain, state, heads, seal, reaches } = await startSettling({ finalizeAfterMs: 20 });
    expect(heads()).toEqual([0, 0]);
    await seal(3);
    await reaches(3, 3);
    expect(state().finalized).toEqual({ number: 3, hash: (await chain.block(3)).hash, end: 3 });
  });

  test('calls a block safe only once a batch covers it', async () => {
    const main = { settlement: inAnHour, block: { maxTxs: 2 }, batch: { maxTxs: 5, maxDelayMs: HOUR_MS } };
    const { chain, seal, reaches } = await startSettling({}, { config: { chains: { main } } });
    await seal(8);
    await reaches(2, 0);
    await chain.flush();
    await reaches(4, 0);
  });

  test('keeps each deadline through a crash', async () => {
    const first = await startSettling(inAnHour);
    await first.seal();
    await first.reaches(1, 0);
    first.skip(HOUR_MS / 2);
    await first.seal();
    await first.reaches(2, 0);
    await first.crash();
    const second = await startSettling(inAnHour, { data: first.data, skewMs: HOUR_MS });
    await second.reaches(2, 1);
  });

  test.each([
    ['the delay is cut', { finalizeAfterMs: HOUR_MS }, 0],
    ['the clock is set back', { finalizeAfterMs: 50 }, HOUR_MS],
  ])('waits no longer than the delay when %s', async (_, before, skewMs) => {
    const first = await startSettling(before, { skewMs });
    await first.seal();
    await first.chain.until(() => first.state().deadlines.length > 0 || first.heads()[1] === 1);
    await first.crash();
    await (await startSettling({ finalizeAfterMs: 50 }, { data: first.data })).reaches(1, 1);
  });
});

describe('manual settlement', () => {
  test('moves only on the word of the operator, which is durable once answered', async () => {
    const { chain, seal, heads, crash, data } = await startSettling({ kind: 'manual' });
    await seal(5);
    expect(heads()).toEqual([0, 0]);
    await chain.settle({ safe: 2 });
    expect(heads()).toEqual([2, 0]);
    await chain.settle({ finalized: 3 });
    expect(heads()).toEqual([3, 3]);
    await chain.settle({ safe: 5, finalized: 3 });
    await chain.settle({ safe: 4 });
    await crash();
    expect((await startSettling({ kind: 'manual' }, { data })).heads()).toEqual([4, 3]);
  });

  test('has a sealed block batched before it settles it', async () => {
    const { chain, seal } = await startSettling({ kind: 'manual' }, { batchDelayMs: HOUR_MS });
    await seal();
    expect(chain.progress().batched).toBe(0);
    await chain.settle({ finalized: 1 });
    expect(chain.progress().batched).toBe(1);
  });

  test('refuses what cannot be, says why, and changes nothing', async () => {
    const { chain, seal, heads } = await startSettling({ kind: 'manual' });
    await seal(4);
    await chain.settle({ safe: 3, finalized: 2 });
    for (const [numbers, code, detail] of [
      [{}, 'invalid', 'give a block number as safe, as finalized, or both'],
      [{ safe: -1 }, 'invalid', 'safe must be a whole number of at least 0'],
      [{ finalized: 2.5 }, 'invalid', 'finalized must be a whole number of at least 0'],
      [{ safe: 3, finalized: 4 }, 'invalid', 'finalized (4) cannot be above safe (3)'],
      [{ safe: 5 }, 'not_yet', 'block 5 cannot be safe: the last sealed block is 4'],
      [{ safe: 4, finalized: 1 }, 'conflict', 'finalized cannot go back to block 1: block 2 is finalized'],
      [{ safe: 1 }, 'conflict', 'safe cannot go back to block 1: block 2 is finalized'],
    ] as const) {
      await expect(chain.settle(numbers)).rejects.toMatchObject({ code, detail });
    }
    expect(heads()).toEqual([3, 2]);
  });

  test('is refused on a chain that settles by itself', async () => {
    const { chain } = await startTestNode();
    await expect(chain.settle({ safe: 0 })).rejects.toMatchObject({
      code: 'conflict',
      detail: expect.stringContaining('has local settlement'),
    });
  });
});

test('a change of kind keeps the heads, and the new kind goes on from them', async () => {
  const local = await startSettling({ finalizeAfterMs: 0 });
  const { data } = local;
  await local.seal(2);
  await local.reaches(2, 2);
  await local.node.close();

  const manual = await startSettling({ kind: 'manual' }, { data });
  await manual.seal(2);
  expect(manual.heads()).toEqual([2, 2]);
  await manual.chain.settle({ safe: 4 });
  await manual.node.close();

  const again = await startSettling({ finalizeAfterMs: 20 }, { data });
  await again.reaches(4, 4);
  await eventually(() => expect(again.status()).toMatchObject({ state: 'local.idle', lag: 0, restarts: 0 }));
});
