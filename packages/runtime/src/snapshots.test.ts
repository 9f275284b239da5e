import * as Schema from '@effect/schema/Schema';
import { Journal, openDirectory } from '@pawl/journal';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { defineEvent, defineModel, EventLog, systemClock } from './index';

const Counted = defineEvent('Counted', 1, {});

/** Each version has one more field, which is a multiple of the count. */
function counter(kind, version) {
  const fields = Array.from({ length: version }, (_, i) => `times${i + 1}`);
  const stateAt = (count) => Object.fromEntries(fields.map((name, i) => [name, count * (i + 1)]));
  return defineModel({
    kind,
    events: Counted,
    state: Schema.Struct(Object.fromEntries(fields.map((name) => [name, Schema.Number]))),
    initial: stateAt(0),
    evolve: jest.fn((state) => stateAt(state.times1 + 1)),
    migrations: fields
      .slice(1)
      .map((name, i) => jest.fn((old) => ({ ...old, [name]: old.times1 * (i + 2) }))),
  });
}

async function open(path, ...models) {
  const journal = await Journal.open(await openDirectory(path, 'write'));
  onTestEnd(() => journal.close());
  return EventLog.open(journal, models, systemClock);
}

async function countOnce(path, ...models) {
  const log = await open(path, ...models);
  for (const model of models) log.record(model, 'main', [Counted.make({})]);
  await log.snapshot();
  await log.journal.close();
}

test("each actor's state is migrated from its own version, and no event is replayed", async () => {
  const path = scratchDirectory();
  await countOnce(path, counter('a', 1), counter('b', 2), counter('c', 1));

  const models = [counter('a', 3), counter('b', 3), counter('c', 1), counter('new', 2)];
  const log = await open(path, ...models);
  expect(models.map((model) => log.durable.of(model, 'main'))).toEqual([
    { times1: 1, times2: 2, times3: 3 },
    { times1: 1, times2: 2, times3: 3 },
    { times1: 1 },
    { times1: 0, times2: 0 },
  ]);
  expect(log.snapshotOffset).toBe(3);
  for (const { evolve } of models) expect(evolve).not.toHaveBeenCalled();
  expect(models[1].migrations.map(({ mock }) => mock.calls.length)).toEqual([0, 1]);
});

test.each([
  ['version of a state', [counter('a', 1), counter('b', 1)], 'version 2 of the state of "main/b"'],
  ['actor', [counter('b', 2)], 'version 1 of the state of "main/a"'],
])('a snapshot with an unknown %s is named as newer data', async (_, models, what) => {
  const path = scratchDirectory();
  await countOnce(path, counter('a', 1), counter('b', 2));
  await expect(open(path, ...models)).rejects.toThrow(new RegExp(`${what}.*a newer release`));
});

test.each([
  ['throws', (old) => old.missing.field],
  ['gives the wrong shape', (old) => old],
])('a migration that %s is named, and nothing is replayed in its place', async (_, migrate) => {
  const path = scratchDirectory();
  await countOnce(path, counter('a', 1));
  await expect(open(path, { ...counter('a', 2), migrations: [migrate] })).rejects.toThrow(
    'version 1 of the state of "main/a", which this Pawl failed to migrate',
  );
});
