import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkDirectory, readEvents, readStates, rebuildDirectory } from '@pawl/recovery';
import { startNode } from 'pawl';
import { connect } from 'pawl/client';
import { meterActor } from '../packages/actors/src/fixtures/meter';
import { headTrackerActor } from '../packages/actors/src/head-tracker/actor';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { tamper } from './support/history';
import { startServer } from './support/process';

// The one entry in the list. Nothing else in Pawl knows of the meter.
jest.mock('../packages/actors/src/list', () => ({
  ACTORS: [
    ...jest.requireActual('../packages/actors/src/list').ACTORS,
    jest.requireActual('../packages/actors/src/fixtures/meter').meterActor,
  ],
}));

const main = {
  batch: { maxDelayMs: 0 },
  block: { timeMs: 0 },
  settlement: { finalizeAfterMs: 0 },
  archive: { keepBytes: 0, segmentBytes: 1000 },
};

async function start(data = scratchDirectory()) {
  const node = await startNode({
    data,
    config: { chains: { main } },
    http: { port: 0, inspector: true },
    logLevel: 'silent',
  });
  onTestEnd(node.close);
  const chain = node.chain();
  const inspect = async (question) => (await fetch(`${node.url}/inspector/api/${question}`)).json();
  async function fillTo(size) {
    for (let index = (await chain.info()).size; index < size; index++)
      await chain.submit(String(index).padEnd(6), { wait: 'finalized' });
  }
  const meteredTo = (end) =>
    eventually(async () => expect((await inspect('actor?address=main/meter')).state).toMatchObject({ end }));
  return { node, data, chain, inspect, fillTo, meteredTo };
}

test('its events are journaled, and it goes on from them after a crash and after a restart', async () => {
  const first = await start();
  await first.fillTo(12);
  await first.meteredTo(10);
  jest.spyOn(meterActor.model, 'evolve').mockImplementationOnce(() => {
    throw new Error('the meter is jammed');
  });
  await first.fillTo(22);
  await first.meteredTo(20);
  expect(first.node.status().actors).toContainEqual(
    expect.objectContaining({ chain: 'main', actor: 'meter', restarts: 1 }),
  );
  await first.node.close();

  const second = await start(first.data);
  await second.fillTo(30);
  await second.meteredTo(30);
  await second.node.close();
  const events = [];
  await readEvents(first.data, { type: 'Metered' }, async ({ event }) => void events.push(event));
  expect(events).toEqual([10, 20, 30].map((end) => ({ type: 'Metered', v: 1, end, bytes: 100 })));
});

test('it joins a directory that was written without it, and needs no archive file', async () => {
  const config = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(config, JSON.stringify({ chains: { main } }));
  const { url, data, kill } = await startServer({ args: ['--config', config] });
  const earlier = connect({ url });
  for (let i = 0; i < 15; i++) await earlier.submit(`earlier ${i}`, { wait: 'finalized' });
  await eventually(async () => expect((await earlier.info()).archivedTo).toBeGreaterThan(10));
  await kill();
  renameSync(join(data, 'archive'), join(scratchDirectory(), 'cold'));

  const { node, fillTo, meteredTo } = await start(data);
  await fillTo(25);
  await meteredTo(25);
  expect(node.status().actors.filter(({ restarts }) => restarts > 0)).toEqual([]);
});

test('replay gives its state, checks its table and rebuilds that', async () => {
  const { node, data, fillTo, meteredTo } = await start();
  await fillTo(10);
  await meteredTo(10);
  await node.close();
  const { problems, offset } = await checkDirectory(data);
  expect(problems).toEqual([]);
  expect((await readStates(data, offset)).actors['main/meter']).toEqual({ started: true, end: 10 });

  await tamper(data, async () => [{ kind: 'delete', key: meterActor.model.tables[0].key('main', 10) }]);
  expect((await checkDirectory(data)).problems).toMatchObject([
    { problem: expect.stringMatching(/^Table "u" lacks/) },
  ]);
  await rebuildDirectory(data);
  expect((await checkDirectory(data)).problems).toEqual([]);
});

test('the pruner stops at its cursor, though all is finalized, and goes on when that moves', async () => {
  const { chain, fillTo } = await start();
  const archivedTo = async () => (await chain.info()).archivedTo;
  await fillTo(19);
  await eventually(async () => expect(await archivedTo()).toBe(10));
  await sleep(300);
  expect(await archivedTo()).toBe(10);
  await fillTo(20);
  await eventually(async () => expect(await archivedTo()).toBeGreaterThan(18));
});

test('the inspector shows its card, its wire, its statechart and its events', async () => {
  const { inspect, fillTo, meteredTo } = await start();
  await fillTo(10);
  await meteredTo(10);
  const { actors, flows, eventTypes } = await inspect('overview');
  expect(actors).toContainEqual(expect.objectContaining({ address: 'main/meter', health: 'running' }));
  expect(flows).toContainEqual(
    expect.objectContaining({ from: 'main/sequencer', to: 'main/meter', label: 'sequenced' }),
  );
  expect(eventTypes.meter).toEqual(['MeterStarted', 'Metered']);
  expect((await inspect('actor?address=main/meter')).chart.states).toMatchObject([
    { name: 'idle' },
    { name: 'measuring' },
  ]);
  expect((await inspect('events?type=Metered')).events).toMatchObject([{ summary: '100 bytes up to 10' }]);
});

test('a pruner that waits for a cursor goes on without any further event', async () => {
  let cursor = 0;
  const held = jest.spyOn(meterActor, 'cursor').mockImplementation(() => cursor);
  onTestEnd(() => held.mockRestore());
  const { chain, fillTo } = await start();
  await fillTo(5);
  await sleep(1500);
  expect((await chain.info()).archivedTo).toBe(0);
  cursor = 5;
  await eventually(async () => expect((await chain.info()).archivedTo).toBeGreaterThan(0));
});

test("an actor of the whole node adds its commands to each chain's", async () => {
  const { start: original } = headTrackerActor;
  const pause = jest.fn(async () => undefined);
  const spy = jest.spyOn(headTrackerActor, 'start');
  onTestEnd(() => spy.mockRestore());
  spy.mockImplementation((...args) => ({ ...original(...args), commands: { pause } }));
  await (await start()).chain.pause();
  expect(pause).toHaveBeenCalledTimes(1);
});
