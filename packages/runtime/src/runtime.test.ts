import * as Schema from '@effect/schema/Schema';
import { Journal, openDirectory } from '@pawl/journal';
import { setup } from 'xstate';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import { gate } from '../../../test/support/gated-storage';
import { Catalog } from './codec';
import { ActorSystem, Bytes, DamageError, defineEvent, defineModel, defineTable, EventLog } from './index';
import { record, replay, States, statesAt, systemClock, task } from './index';

// A toy actor: a jar of coins.
const Dropped = defineEvent('Dropped', 1, { coins: Schema.Number, note: Bytes });
const notes = defineTable('~', 'Coins → note');
const jar = defineModel({
  kind: 'jar',
  events: Dropped,
  state: Schema.Struct({ coins: Schema.Number }),
  initial: { coins: 0 },
  evolve: (state, { coins }) => ({ coins: state.coins + coins }),
  tables: [notes],
  project({ note, coins }, { stream, after }) {
    if (coins === 13) throw new Error('unlucky');
    return [notes.put(stream, [after.coins], note)];
  },
});
const dropped = (coins) => Dropped.make({ coins, note: Buffer.from(`+${coins}`) });

const jarMachine = setup({ actors: { polish: task((ports, signal) => ports.polish(signal)) } }).createMachine(
  {
    context: ({ input }) => input,
    entry: ({ context }) => context.ports.onStart?.(),
    initial: 'open',
    states: {
      open: {
        on: {
          drop: {
            actions: record(({ context, event }) => ({
              events: event.coins.map(dropped),
              effect: () => event.reply(event.coins.reduce((a, b) => a + b, context.state.coins)),
            })),
          },
          smash: {
            actions: [
              record(() => ({ events: [dropped(1000)] })),
              ({ event }) => {
                throw event.error ?? new Error('smashed');
              },
            ],
          },
          peek: {
            actions: record(({ context }) => ({ effect: () => context.ports.onPeek(context.state.coins) })),
          },
          polish: 'polishing',
          seal: 'sealed',
          bury: 'buried',
          dropAndPolish: { target: 'polishing', actions: record(() => ({ events: [dropped(13)] })) },
        },
      },
      sealed: { on: { drop: { guard: ({ event }) => event.coins[0] === 0, target: 'open' }, peek: {} } },
      buried: { type: 'final' },
      polishing: {
        tags: 'busy',
        invoke: { src: 'polish', input: ({ context }) => context.ports, onDone: 'open' },
      },
    },
  },
);

async function start({
  path = scratchDirectory(),
  ports = {},
  mailbox = undefined,
  clock = systemClock,
} = {}) {
  const storage = gate(await openDirectory(path, 'write'));
  const journal = await Journal.open(storage);
  const log = await EventLog.open(journal, [jar], clock);
  const system = new ActorSystem({ log, clock });
  const spawn = (stream, own = ports) =>
    system.spawn({ model: jar, machine: jarMachine, stream, ports: own, mailbox });
  const actor = spawn('mine');
  const close = () => (system.stop(), storage.release(), journal.close());
  onTestEnd(close);
  const drop = (coins, options?) =>
    actor.ask((reply) => ({ type: 'drop', coins: [coins].flat(), reply }), options);
  return { path, storage, journal, log, spawn, actor, drop, close };
}

function holdBusy(ports) {
  let finish;
  const polishing = new Promise((resolve) => (finish = resolve));
  ports.polish = () => polishing;
  return finish;
}

test('a reply waits for the commit, while the actor goes on to its next message', async () => {
  const { storage, log, drop } = await start();
  const replies = [];
  storage.hold();
  const both = Promise.all([2, 3].map((coins) => drop(coins).then((total) => replies.push(total))));
  await eventually(() => expect(storage.commits).toBe(1));
  expect([log.latest.of(jar, 'mine').coins, log.durable.of(jar, 'mine').coins, replies]).toEqual([5, 0, []]);
  storage.release();
  await both;
  expect([log.durable.of(jar, 'mine').coins, replies]).toEqual([5, [2, 5]]);
});

test('an effect with no event of its own still waits for earlier ones', async () => {
  const ports = { onPeek: jest.fn() };
  const { storage, actor, drop } = await start({ ports });
  storage.hold();
  const dropping = drop(2);
  await eventually(() => expect(storage.commits).toBe(1));
  actor.nudge({ type: 'peek' });
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect(ports.onPeek).not.toHaveBeenCalled();
  storage.release();
  await dropping;
  await eventually(() => expect(ports.onPeek).toHaveBeenCalledWith(2));
});

test('I/O does not begin if the step that invoked it could not be journaled', async () => {
  const ports = { polish: jest.fn() };
  const { actor } = await start({ ports });
  actor.nudge({ type: 'dropAndPolish' });
  await eventually(() => expect(actor.report().restarts).toBe(1));
  expect(ports.polish).not.toHaveBeenCalled();
});

test('a snapshot with its tail, a full replay and the live actor agree at every offset tried', async () => {
  const first = await start();
  await Promise.all(Array.from({ length: 2500 }, () => first.drop(1)));
  await first.close();

  const { log, drop } = await start({ path: first.path });
  expect(log.snapshotOffset).toBe(2000);
  expect(await drop(1)).toBe(2501);
  await log.read(async (view, states) => {
    let replayed;
    for await (const { after } of replay(view, log.catalog, new States(log.catalog))) replayed = after;
    expect(replayed.byAddress).toEqual(states.byAddress);
    for (const offset of [0, 7, 2000, 2001]) {
      expect((await statesAt(view, log.catalog, offset)).of(jar, 'mine').coins).toBe(offset);
    }
    expect(await view.get(notes.key('mine', 2501))).toEqual(Buffer.from('+1'));
    expect(await log.catalog.events(view, 'mine', [3])).toEqual([dropped(1)]);
  });
});

test('a step that throws records nothing; earlier replies still go out, and waiting mail is kept', async () => {
  const { actor, drop, log } = await start();
  const [before, smash, after] = [drop(2), actor.ask(() => ({ type: 'smash' })), drop(3)];
  await expect(smash).rejects.toMatchObject({ code: 'unavailable', message: 'mine/jar crashed: smashed' });
  expect([await before, await after, log.durable.offset]).toEqual([2, 5, 2]);
  expect(actor.report()).toMatchObject({ health: 'running', state: 'open', restarts: 1, error: null });
  expect(actor.report().lastCrash).toBe('smashed');
});

test('a decision whose projection throws is left out whole', async () => {
  const { drop } = await start();
  await expect(drop([1, 13])).rejects.toThrow(/unlucky/);
  expect(await drop(2)).toBe(2);
});

test('an actor that keeps crashing backs off and shows as failed, while the rest go on', async () => {
  const delays = [];
  const clock = { ...systemClock, setTimeout: (run, ms) => (delays.push(ms), setTimeout(run, ms / 20)) };
  const { spawn, drop } = await start({ clock });
  const ports = {
    onStart() {
      throw new Error('cracked');
    },
  };
  const broken = spawn('broken', ports);
  await eventually(() => expect(broken.report()).toMatchObject({ health: 'failed', error: 'cracked' }));
  expect(delays.filter((ms) => ms < 2000).slice(0, 4)).toEqual([50, 100, 200, 400]);
  await expect(broken.ask(() => ({ type: 'drop' }))).rejects.toMatchObject({ code: 'unavailable' });
  expect(await drop(1)).toBe(1);

  delete ports.onStart;
  await eventually(() => expect(broken.report()).toMatchObject({ health: 'running', error: null }));
});

test('an actor whose task fails slowly shows as failed, with its error, until it makes progress', async () => {
  const clock = { ...systemClock, setTimeout: (run, ms) => setTimeout(run, ms / 200) };
  const seen = [];
  const ports = {
    onStart: () => actor.nudge({ type: 'polish' }),
    async polish() {
      await new Promise((resolve) => clock.setTimeout(resolve, 4000));
      seen.push(actor.report());
      if (seen.length <= 6) throw new Error('dull');
    },
  };
  const actor = (await start({ clock })).spawn('slow', ports);
  await eventually(() => expect(seen).toHaveLength(7));
  expect(seen.slice(1).map(({ health, error }) => `${health}: ${error}`)).toEqual([
    ...Array(4).fill('running: dull'),
    ...Array(2).fill('failed: dull'),
  ]);
  await eventually(() =>
    expect(actor.report()).toMatchObject({ health: 'running', error: null, lastCrash: 'dull' }),
  );
});

test('a full mailbox refuses requests, but takes control messages first and merges nudges', async () => {
  const ports = { onPeek: jest.fn() };
  const finish = holdBusy(ports);
  const { actor, drop } = await start({ ports, mailbox: { messages: 2, bytes: 100 } });
  actor.nudge({ type: 'polish' });
  await eventually(() => expect(actor.report().state).toBe('polishing'));

  const first = drop(1, { bytes: 60 });
  await expect(drop(1, { bytes: 60 })).rejects.toMatchObject({ code: 'overloaded' });
  const second = drop(2);
  await expect(drop(1)).rejects.toMatchObject({ code: 'overloaded' });
  const control = drop(100, { control: true });
  for (let i = 0; i < 1000; i++) actor.nudge({ type: 'peek' });

  finish();
  expect(await Promise.all([control, first, second])).toEqual([100, 101, 103]);
  expect(ports.onPeek).toHaveBeenCalledTimes(1);
  expect(actor.report().mailbox).toEqual({ messages: 0, bytes: 0 });
});

test('damage stops the journal instead of restarting the actor', async () => {
  const { actor, journal } = await start();
  const onFailure = jest.fn();
  journal.onFailure(onFailure);
  const error = new DamageError('A coin is forged');
  await expect(actor.ask(() => ({ type: 'smash', error }))).rejects.toMatchObject({ code: 'unavailable' });
  expect(onFailure).toHaveBeenCalledWith(error);
  expect(actor.health).toBe('stopped');
});

test('a failed commit refuses the request that it held', async () => {
  const { storage, drop } = await start();
  storage.breakWith(new Error('ENOSPC'));
  await expect(drop(1)).rejects.toMatchObject({ code: 'unavailable' });
});

test('a second live instance of an actor is refused', async () => {
  const { spawn } = await start();
  expect(() => spawn('mine')).toThrow(/already running/);
});

test.each([
  ['has no transition for it', 'seal', 'smash', 'sealed'],
  ['has only a guard that is false', 'seal', 'drop', 'sealed'],
  ['has a transition that does nothing', 'seal', 'peek', 'sealed'],
  ['is final', 'bury', 'drop', 'buried'],
])('a request is refused, and gives its room back, in a state that %s', async (_, nudge, type, state) => {
  const { actor } = await start();
  actor.nudge({ type: nudge });
  await expect(actor.ask((reply) => ({ type, coins: [1], reply }), { bytes: 10 })).rejects.toMatchObject({
    code: 'unavailable',
    message: `mine/jar takes no "${type}" while it is ${state}`,
  });
  expect(actor.report()).toMatchObject({ mailbox: { messages: 0, bytes: 0 }, restarts: 0 });
});

test('no two actors share a table, and none writes to one that it does not list', async () => {
  expect(() => new Catalog([jar, { ...jar, kind: 'pot' }])).toThrow('two tables "~"');
  const entry = { offset: 1, stream: 'mine', actor: 'jar', event: dropped(1) };
  const before = new States(new Catalog([{ ...jar, tables: [] }]));
  expect(() => before.apply(entry).project(entry, before)).toThrow('a table that its model does not list');
});
