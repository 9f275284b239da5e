import * as Schema from '@effect/schema/Schema';
import { CATALOG } from '@pawl/actors';
import { DamageError, NewerDataError } from '@pawl/journal';
import { encodeEvent, replay, States, statesAt } from '@pawl/runtime';
import fc from 'fast-check';
import { runCleanups } from '../../../test/support/cleanup';
import { bodiesOf, EAGER, startTally, writeHistory } from '../../../test/support/history';
import { checkDirectory, openStoppedNode, readEvents, rebuildDirectory } from './index';

const plain = ({ offset, byAddress }) => JSON.parse(JSON.stringify([offset, Object.fromEntries(byAddress)]));

const step = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(fc.nat(150), fc.integer({ min: 1, max: 30 })) },
  { weight: 4, arbitrary: fc.constantFrom('flush', 'flush', 'pause', 'resume', 'snapshot', 'crash', 'stop') },
);

test('full replay, snapshot plus tail, and the live node agree at every offset', async () => {
  let segments = 0;
  const agree = fc.asyncProperty(
    fc.array(step, { minLength: 8, maxLength: 25 }),
    fc.constantFrom(1, 3000),
    async (steps, segmentBytes) => {
      const main = {
        ...EAGER,
        batch: { maxTxs: 16, maxDelayMs: 5 },
        archive: { keepBytes: 0, segmentBytes },
      };
      const live = new Map();
      const start = async (data) => {
        const started = await startTally(main, { data, block: { maxTxs: 20 } });
        const { log } = started.node;
        log.subscribe(() => live.set(log.durable.offset, plain(log.durable)));
        return started;
      };
      let current = await start();
      for (const each of steps) {
        const { chain, node, crash, data } = current;
        if (Array.isArray(each))
          await chain.submitMany(bodiesOf(...each)).catch((error) => expect(error.code).toBe('paused'));
        else if (each === 'snapshot') await node.log.snapshot();
        else if (each in chain) await chain[each]();
        else current = await (each === 'crash' ? crash() : node.close()).then(() => start(data));
      }
      await current.crash();

      const stopped = await openStoppedNode(current.data);
      const { log } = stopped;
      await log.read(async (view) => {
        for await (const { entry, after } of replay(view, log.catalog, new States(log.catalog))) {
          if (entry.event.type === 'SegmentArchived') segments++;
          if (!live.has(after.offset) && after.offset < view.offset) continue;
          expect(plain(after)).toEqual(live.get(after.offset) ?? plain(log.durable));
          expect(plain(await statesAt(view, log.catalog, after.offset))).toEqual(plain(after));
        }
      });
      await stopped.close();
      const checked = await checkDirectory(current.data);
      expect([checked.problems, live.size > 0]).toEqual([[], true]);
      await rebuildDirectory(current.data);
      expect(await checkDirectory(current.data)).toEqual(checked);
      await runCleanups();
    },
  );
  await fc.assert(agree, { seed: 3, numRuns: 8, endOnFailure: true });
  expect(segments).toBeGreaterThan(0);
}, 180_000);

test('a mangled event is read as an event of its schema, or refused as damage or newer data', async () => {
  const catalog = CATALOG;
  const entries = [];
  await readEvents((await writeHistory()).data, {}, async (entry) => void entries.push(entry));
  const text = fc.oneof(fc.uint8Array({ maxLength: 4 }), fc.json({ maxDepth: 1 }));
  let refused = 0;
  fc.assert(
    fc.property(
      fc.constantFrom(...entries),
      fc.nat(),
      fc.nat(8),
      text,
      fc.boolean(),
      (entry, place, count, put, fitLength) => {
        const record = encodeEvent(entry);
        const at = place % Math.min(record.payload.length, 400);
        const payload = Buffer.concat([
          record.payload.subarray(0, at),
          Buffer.from(put),
          record.payload.subarray(at + count),
        ]);
        if (fitLength)
          payload.writeUInt32BE(record.payload.readUInt32BE(0) + payload.length - record.payload.length);
        let decoded;
        try {
          decoded = catalog.decode({ ...record, payload });
        } catch (error) {
          refused++;
          // With its checksum intact, a changed name is all that tells a newer release's event from a mangled one.
          return expect([DamageError, NewerDataError]).toContain(error.constructor);
        }
        expect(Schema.is(catalog.model(decoded.actor).events)(decoded.event)).toBe(true);
      },
    ),
    { seed: 5, numRuns: 2000 },
  );
  expect(refused).toBeGreaterThan(1000);
});
