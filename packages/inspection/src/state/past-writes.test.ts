import { PAGE_SIZES } from '@pawl/protocol';
import fc from 'fast-check';
import { onTestEnd } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { MemoryObjectStore } from '../../../../test/support/memory-object-store';
import { ARCHIVING, startInspected, WRITER } from '../fixtures/inspected';
import { WRITES_OF_A_BLOCK } from './past-writes';
import { STEP } from './write-events';

const chain = 'main';

function withSteps(limits) {
  const usual = { ...STEP };
  Object.assign(STEP, limits);
  onTestEnd(() => Object.assign(STEP, usual));
}

/** Follows a search to its end. */
async function allOf(step, from = {}) {
  const found = [];
  for (let steps = 1; ; steps++) {
    const { next, gap, ...rest } = await step(from, found);
    found.push(...rest.found);
    if (!next || gap) return { found, gap, steps };
    from = next;
  }
}

// Some keys are each other's beginnings, and some values and reasons look like keys.
const KEYS = ['a', 'ab', 'a\tb', '"a"', '__proto__', 'ü\n'];
const WRITES = fc.array(
  fc.tuple(fc.constantFrom(...KEYS), fc.constantFrom(...KEYS, null, 1, { a: 'a' }, 'throw')),
  { maxLength: 3 },
);
const [BLOCKS] = fc.sample(
  fc.array(fc.array(fc.array(WRITES, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 3 }), {
    minLength: 12,
    maxLength: 12,
  }),
  { seed: 1, numRuns: 1 },
);

it.each([1, 3, 4000])(
  'finds every earlier write, in steps of %d events, up to the pending block',
  async (events) => {
    withSteps({ events });
    const { inspection, write, node } = await startInspected();
    const model = [{ key: 'a', value: 'from genesis', block: 0, by: 'setup' }];
    const blockOf = [];
    for (const [i, runs] of BLOCKS.entries()) {
      for (const run of runs) {
        await write(run);
        for (const writes of run) {
          const by = blockOf.push(i + 1) - 1;
          if (writes.some(([, value]) => value === 'throw')) continue;
          for (const [key, value] of new Map(writes)) model.push({ key, value, block: i + 1, by });
        }
      }
      if (i < BLOCKS.length - 1) await node.chain(chain).flush();
    }

    for (const key of KEYS) {
      const history = await allOf(async (from) => {
        const step = await inspection.history({ chain, key, ...from, whole: true });
        // This goes on where a block's earlier writes were passed over.
        const cut = step.found.findIndex(({ skipsEarlier }) => skipsEarlier);
        if (cut < 0) return step;
        return {
          found: step.found.slice(0, cut + 1),
          next: { block: step.found[cut].block, index: step.found[cut].by },
        };
      });
      expect(history.found).toMatchObject(model.filter((each) => each.key === key).reverse());
    }
    for (const [tx, block] of blockOf.entries()) {
      const { writes } = await inspection.writes({ chain, tx });
      expect(writes).toEqual(model.filter(({ by }) => by === tx).map(({ key, value }) => ({ key, value })));
      const { found } = await allOf(
        (from, sofar) => {
          const open = writes.flatMap(({ key }, i) => (sofar.some((each) => each.key === key) ? [] : [i]));
          return open.length === 0
            ? { found: [] }
            : inspection.before({ chain, tx, positions: open.join(), ...from });
        },
        { block, index: tx },
      );
      for (const { key } of writes) {
        const last = model.findLast((each) => each.key === key && !(each.by >= tx));
        expect(found.filter((each) => each.key === key)).toMatchObject(last ? [last] : []);
      }
    }
  },
);

it("lists a few writes of each block, so that a busy key's history reaches earlier blocks", async () => {
  const { inspection, write, node } = await startInspected();
  for (let block = 1; block <= 7; block++) {
    await write(Array.from({ length: 40 }, (_, i) => [['hot', i]]));
    await node.chain(chain).flush();
  }
  const { found, next } = await inspection.history({ chain, key: 'hot' });
  expect(found).toHaveLength(PAGE_SIZES.writes);
  expect(found.filter(({ skipsEarlier }) => skipsEarlier).map(({ block, value }) => [block, value])).toEqual(
    [7, 6, 5, 4, 3].map((block) => [block, 40 - WRITES_OF_A_BLOCK]),
  );
  expect((await inspection.history({ chain, key: 'hot', ...next })).found[0]).toMatchObject({
    block: 2,
    by: 79,
  });
  expect((await inspection.history({ chain, key: 'hot', block: 2 })).found[0]).toMatchObject({ by: 79 });
  const inside = await inspection.history({ chain, key: 'hot', block: 7, index: 275, whole: true });
  expect(inside.found.map(({ by }) => by)).toEqual(
    Array.from({ length: PAGE_SIZES.writes }, (_, i) => 274 - i),
  );
});

it('ends a step after so many bytes, and says where', async () => {
  withSteps({ bytes: 1000 });
  const { inspection, write } = await startInspected();
  for (let run = 0; run < 5; run++) await write([[['large', 'x'.repeat(1000)]]]);
  expect(await inspection.history({ chain, key: 'a' })).toMatchObject({
    found: [],
    next: { block: 1, index: 4 },
  });
  expect(await allOf((from) => inspection.history({ chain, key: 'a', ...from }))).toMatchObject({
    found: [{ by: 'setup' }],
    steps: 6,
  });
});

it('gives all that is newer than a file in cold storage, and then names the file', async () => {
  const { inspection, archiveBlock, moveAway } = await startInspected(WRITER, { main: ARCHIVING });
  for (let i = 0; i < 6; i++)
    await archiveBlock([
      [
        ['k', i],
        [`own ${i}`, 1],
      ],
    ]);
  const name = moveAway(chain, (await inspection.journey({ chain, tx: '1' })).reached.executed.offset);

  const { found, gap } = await inspection.history({ chain, key: 'k' });
  expect(found.map(({ value }) => value)).toEqual([5, 4, 3, 2]);
  expect(gap.missing).toContain(name);
  expect(await inspection.before({ chain, tx: 4, positions: '0,1', block: 5, index: 4 })).toMatchObject({
    found: [{ key: 'k', value: 3 }],
    gap,
  });
  expect(await inspection.writes({ chain, tx: 1 })).toEqual(gap);
});

it('goes on in the block before, when a step ends among the writes that it passes over', async () => {
  withSteps({ events: 2 });
  const { inspection, write, node } = await startInspected();
  for (let block = 1; block <= 2; block++) {
    for (let run = 0; run < 4; run++) await write(Array(6).fill([['hot', run]]));
    await node.chain(chain).flush();
  }
  const { found } = await allOf((from) => inspection.history({ chain, key: 'hot', ...from }));
  expect(found.map(({ by }) => by)).toEqual([47, 46, 45, 44, 43, 23, 22, 21, 20, 19]);
});

it('says when a step has read from the object store, so that the page does not go on by itself', async () => {
  const { inspection, archiveBlock } = await startInspected(
    WRITER,
    { main: ARCHIVING },
    new MemoryObjectStore(),
  );
  expect(await inspection.history({ chain, key: 'a' })).toMatchObject({ isRemote: false });
  await archiveBlock([[]]);
  await eventually(
    async () =>
      expect(await inspection.history({ chain, key: 'a' })).toMatchObject({
        found: [{ by: 'setup' }],
        isRemote: true,
      }),
    5000,
  );
});
