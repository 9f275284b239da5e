import { EventEmitter } from 'node:events';
import { openDirectory } from '@pawl/journal';
import { createLogger, Node, parseConfig } from '@pawl/node';
import { statesAt, systemClock } from '@pawl/runtime';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import { gate } from '../../../test/support/gated-storage';
import { TEST_SIGNER } from '../../../test/support/node';
import { attachInspector } from './attach';
import { PAGE_EVENTS, SEARCH } from './journal/event-pages';
import { contentsOf, rowOf, SHOWN } from './journal/event-text';
import { History, MAX_SAMPLES } from './history';
import { MAX_STEPS, STUCK_AFTER_MS } from './trace';

const QUICK = {
  batch: { maxDelayMs: 1 },
  block: { timeMs: 1 },
  settlement: { kind: 'local', finalizeAfterMs: 0 },
};

async function start(chains: object = { main: QUICK }) {
  const storage = gate(await openDirectory(scratchDirectory(), 'write'));
  const time = { aheadMs: 0 };
  const clock = { ...systemClock, now: () => Date.now() + time.aheadMs };
  const node = await Node.open({
    config: parseConfig({ chains }),
    storage,
    clock,
    logger: createLogger('silent'),
  });
  onTestEnd(() => (storage.release(), node.close()));
  const { inspection, observer } = attachInspector(node, new EventEmitter(), undefined);
  await node.startActors({ signer: TEST_SIGNER, inspect: observer });
  /** Two events for each round. */
  const fill = (rounds: number) =>
    Promise.all(
      Array.from({ length: rounds }, () => [node.chain('main').pause(), node.chain('main').resume()]).flat(),
    );
  return { node, chain: node.chain('main'), inspection, storage, time, fill, log: node.log };
}

describe('the recorder', () => {
  it('ties each message to the events that it caused, once those are durable, and keeps no body', async () => {
    const { chain, inspection, storage, log } = await start();
    storage.hold();
    const submitted = chain.submit('a private body');
    await eventually(() => expect(log.journal.high).toBeGreaterThan(log.journal.low));
    const offset = log.journal.high;
    expect(inspection.actor({ address: 'main/sequencer' })).toMatchObject({
      state: { size: 0 },
      steps: [
        { message: 'sequence', events: [] },
        { message: 'start', events: [{ type: 'ChainCreated' }] },
      ],
    });
    storage.release();
    await submitted;
    const detail = inspection.actor({ address: 'main/sequencer' });
    expect(detail.steps[0].events).toEqual([{ offset, type: 'TxsSequenced' }]);
    expect(detail.active).toContain('sequencer.open');
    expect(JSON.stringify([detail, inspection.actor({ address: 'main/ingest' })])).not.toMatch(
      /private|frames|ports/,
    );
  });

  it('keeps a bounded number of steps and samples', async () => {
    const { inspection, fill } = await start();
    await fill(MAX_STEPS);
    expect(inspection.actor({ address: 'main/ingest' }).steps).toHaveLength(MAX_STEPS);

    const history = new History(new Map([['main', 0]]));
    for (let second = 1; second <= 2 * MAX_SAMPLES; second++) {
      for (const ms of [9, 1, 2]) history.onCommit(2, ms);
      history.tick(second, 2, new Map([['main', 10 * second]]));
    }
    const samples = history.samples(['main'], Infinity);
    expect(samples).toHaveLength(MAX_SAMPLES);
    expect(samples[0]).toEqual({
      time: MAX_SAMPLES + 1,
      txsPerSecond: 5,
      eventsPerSecond: 3,
      commitMs: { median: 2, max: 9 },
    });
  });

  it('calls an actor stuck when its own I/O hangs, and not when it waits for a timer', async () => {
    const { chain, inspection, storage, time } = await start({ main: { batch: { maxDelayMs: 3_600_000 } } });
    const batchMaker = () => inspection.overview().actors.find(({ actor }) => actor === 'batch-maker');
    await chain.submit('a');
    await eventually(() => expect(batchMaker().state).toBe('open'));
    time.aheadMs += STUCK_AFTER_MS;
    expect(batchMaker().stuckMs).toBeNull();

    storage.hold();
    void chain.pause();
    await eventually(() =>
      expect(inspection.overview().watermarks.high).toBeGreaterThan(inspection.overview().watermarks.low),
    );
    void chain.flush();
    await eventually(() => expect(batchMaker()).toMatchObject({ state: 'signing', stuckMs: null }));
    time.aheadMs += STUCK_AFTER_MS;
    expect(batchMaker().stuckMs).toBeGreaterThanOrEqual(STUCK_AFTER_MS);
  });

  it('draws a wire for each kind of request, and for each event that wakes an actor', async () => {
    const { inspection } = await start();
    const wires = inspection.overview().flows.map(({ from, to, label }) => `${from} ${label} ${to}`);
    expect(wires.map((wire) => wire.replaceAll('main/', ''))).toEqual([
      'null submit ingest',
      'ingest sequence sequencer',
      'sequencer sequenced batch-maker',
      'sequencer sequenced block-producer',
      'block-producer sealed block-log',
      'batch-maker signed settler',
      'block-producer sealed settler',
      'block-log logged settler',
      'block-producer sealed head-tracker',
      'settler settled head-tracker',
      'batch-maker signed pruner',
      'head-tracker moved pruner',
    ]);
  });
});

describe('the journal in the inspector', () => {
  it.each([{}, { chain: 'other' }, { actor: 'ingest' }, { chain: 'main', type: 'IngestPaused' }])(
    'pages back and forth through %j without gap or repeat',
    async (filter) => {
      const { node, inspection, fill, log } = await start({ main: QUICK, other: QUICK });
      for (let round = 0; round < 6; round++)
        await Promise.all([fill(30), node.chain('other').submit(`${round}`)]);
      await node.chain('other').submit('last', { wait: 'finalized' });
      const last = log.journal.low;
      const all = [];
      await log.read(async (view) => {
        for await (const record of view.scanAll(0))
          if (record.offset <= last) all.unshift(rowOf(log.catalog.decode(record), record));
      });
      const wanted = all.filter((row) =>
        Object.entries(filter).every(([name, value]) => row[name] === value),
      );

      const [back, forth] = [[], []];
      for (let before = last + 1; before > 1;) {
        const page = await inspection.events({ ...filter, before });
        expect(page.events.length).toBeLessThanOrEqual(PAGE_EVENTS);
        back.push(...page.events);
        before = page.start;
      }
      for (let from = 1; from <= last;) {
        const page = await inspection.events({ ...filter, from });
        forth.unshift(...page.events.filter(({ offset }) => offset <= last));
        from = page.end;
      }
      expect(wanted.length).toBeGreaterThan(10);
      expect([back, forth]).toEqual([wanted, wanted]);
    },
  );

  it('bounds a search, and finds states and milestones across snapshots', async () => {
    const { chain, inspection, fill, log } = await start({
      main: { ...QUICK, settlement: { kind: 'manual' } },
    });
    await fill(1100);
    await chain.submit('a', { wait: 'sealed' });
    await fill(1200);
    await chain.settle({ safe: 1 });
    await fill(1200);
    await chain.settle({ finalized: 1 });
    const { id } = await chain.submit('a', { wait: 'finalized' });

    const page = await inspection.events({ type: 'ChainCreated' });
    expect(page.events).toEqual([]);
    expect(page.end - page.start).toBeGreaterThanOrEqual(SEARCH.events);
    expect((await inspection.events({ type: 'ChainCreated', before: page.start })).events).toMatchObject([
      { offset: 1 },
    ]);

    expect(await inspection.events({ before: 30, floor: 28 })).toMatchObject({
      events: [{ offset: 29 }, { offset: 28 }],
      start: 28,
      end: 30,
    });

    const { reached } = await inspection.journey({ chain: 'main', tx: id });
    const rows = await Promise.all(
      Object.values(reached).map(async ({ offset }) => (await inspection.moment({ offset })).row),
    );
    expect(rows.map(({ type, summary }) => `${type} ${summary}`)).toEqual([
      'TxsSequenced tx 0',
      'BatchSigned batch 1 · tx 0',
      'TxsExecuted block 1 · tx 0',
      'BlockSealed block 1 · tx 0',
      expect.stringMatching(/^HeadsMoved .*cross-safe 1/),
      expect.stringMatching(/^HeadsMoved .*cross-finalized 1/),
    ]);
    expect((await inspection.journey({ chain: 'main', tx: '0' })).reached).toEqual(reached);

    for (const offset of [1, 2000, 2001, 2209, 2208, 4567, log.journal.low]) {
      const replayed = await log.read((view) => statesAt(view, log.catalog, offset));
      expect((await inspection.moment({ offset })).states).toMatchObject(
        Object.fromEntries(replayed.byAddress),
      );
    }
    await expect(inspection.moment({ offset: 0 })).rejects.toMatchObject({ code: 'not_found' });
    for (const query of ['1', '-1', 'a', 'f'.repeat(64)])
      expect(await inspection.journey({ chain: 'main', tx: query })).toBeNull();
  });

  it('shows only the start of a large event', () => {
    const logs = Array.from({ length: 10_000 }, () => ({ topics: Array(100).fill('x'.repeat(5000)) }));
    const { fields, excerpts } = contentsOf({
      type: 'Large',
      v: 1,
      logs,
      raw: new Uint8Array(1 << 20),
    } as never);
    expect(JSON.stringify(fields).length).toBeLessThan(1.1 * SHOWN.values * SHOWN.characters);
    expect(fields['logs'].at(-1)).toBe(`and ${10_000 - SHOWN.items} more`);
    expect(excerpts).toEqual([{ name: 'raw', bytes: 1 << 20, head: btoa('\0'.repeat(SHOWN.bytes)) }]);
  });
});
