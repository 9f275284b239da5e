import { PawlError, txId } from '@pawl/protocol';
import { systemClock } from '@pawl/runtime';
import { eventually } from '../../../test/support/eventually';
import { heldChecks } from '../../../test/support/held-checks';
import { startTestNode } from '../../../test/support/node';

const bodies = (count, prefix) => Array.from({ length: count }, (_, i) => `${prefix} ${i}`);
const actorOf = (node, kind) => node.status().actors.find(({ actor }) => actor === kind);
const codeOf = (promise) => promise.catch(({ code }) => code);

async function start({ config = {}, ...options } = {}) {
  const checks = heldChecks();
  const chains = { main: { app: 'app.ts', maxTxBytes: 20 }, ...config.chains };
  const started = await startTestNode({
    ...options,
    config: { ...config, chains },
    startRunner: checks.startRunner,
  });
  return { ...started, checks };
}

/** Places enough, in enough commits, that the sequencer forgets the ids that came before. */
async function overtake(chain) {
  for (let round = 0; round < 5; round++) await chain.submitMany(bodies(100, `round ${round}`));
}

test('requests are checked at once, each in one call, and placed whole as their checks finish', async () => {
  const { chain, checks } = await start();
  const [first, second] = [chain.submitMany(['slow 1', 'a']), chain.submitMany(['b', 'slow 2', 'c'])];
  const [one, two] = [await checks.held('slow 1'), await checks.held('slow 2')];
  expect(await chain.submit('quick')).toMatchObject({ index: 0 });
  two.answer([null, 'no', null]);
  expect(await second).toMatchObject([
    { index: 1 },
    { error: { code: 'rejected', detail: 'no' } },
    { index: 2 },
  ]);
  one.answer();
  expect(await first).toMatchObject([{ index: 3 }, { index: 4 }]);
  expect(checks.calls).toEqual([['slow 1', 'a'], ['b', 'slow 2', 'c'], ['quick']]);
});

test('a request of many turns is still one call', async () => {
  const { chain, checks } = await start({ config: { chains: { other: {} } } });
  const all = bodies(3000, 'tx');
  expect((await chain.submitMany(all)).map(({ index }) => index)).toEqual(all.map((_, i) => i));
  expect(checks.calls).toEqual([all]);
});

test('known ids and bodies of the wrong size are not checked', async () => {
  const { chain, checks } = await start();
  await chain.submit('known');
  await chain.submit('known');
  expect(await chain.submitMany(['known', '', 'new', 'x'.repeat(21)])).toMatchObject([
    { index: 0, duplicate: true },
    { error: { code: 'invalid' } },
    { index: 1, duplicate: false },
    { error: { code: 'too_large' } },
  ]);
  expect(checks.calls).toEqual([['known'], ['new']]);
});

test('a request holds its room in the mailbox while it is checked', async () => {
  const { chain, checks } = await start({ config: { limits: { waitingRequests: 2 } } });
  const slow = [chain.submit('slow 1'), chain.submit('slow 2')];
  const held = [await checks.held('slow 1'), await checks.held('slow 2')];
  expect(await codeOf(chain.submit('a'))).toBe('overloaded');
  for (const check of held) check.answer();
  await Promise.all(slow);
  expect(await chain.submit('a')).toMatchObject({ index: 2 });
});

test.each([
  [new PawlError('unavailable', 'state cannot be read'), 'state cannot be read'],
  [new Error('a bug'), "the app's check could not run: a bug"],
])('a check that fails with %s fails only its own request', async (error, detail) => {
  const { chain, checks, node } = await start();
  const [failing, other] = [chain.submit('slow 1'), chain.submit('slow 2')];
  (await checks.held('slow 1')).fail(error);
  await expect(failing).rejects.toMatchObject({ code: 'unavailable', detail });
  (await checks.held('slow 2')).answer();
  expect(await other).toMatchObject({ index: 0 });
  expect(actorOf(node, 'ingest')).toMatchObject({ lastCrash: null, mailbox: { messages: 0 } });
});

describe('a request that was overtaken', () => {
  test.each([
    ['accepts', null],
    ['refuses', 'the nonce is spent'],
  ])('gets the first index of bytes placed meanwhile, when its own check %s them', async (_, verdict) => {
    const { chain, checks } = await start();
    const slow = chain.submitMany(['slow', 'shared', 'bad']);
    const check = await checks.held('slow');
    await chain.submit('shared');
    await overtake(chain);
    check.answer([null, verdict, 'no']);
    expect(await slow).toMatchObject([
      { index: 501, duplicate: false },
      { index: 0, duplicate: true },
      { error: { code: 'rejected' } },
    ]);
    expect(checks.calls.filter((call) => call.includes('slow'))).toHaveLength(1);
  });

  test('is not refused bytes whose first copy is placed and not yet durable', async () => {
    const { chain, checks, node, storage } = await start();
    const slow = chain.submitMany(['slow', 'shared']);
    const check = await checks.held('slow');
    storage.hold();
    const first = chain.submit('shared');
    await eventually(() => expect(actorOf(node, 'sequencer').lag).toBe(1));
    check.answer([null, 'the nonce is spent']);
    await eventually(() => expect(actorOf(node, 'sequencer').lag).toBe(2));
    storage.release();
    expect([await first, await slow]).toMatchObject([
      { index: 0 },
      [{ index: 1 }, { index: 0, duplicate: true }],
    ]);
  });

  test('is proposed once, however steady the load from others', async () => {
    let proposed = 0;
    function inspect({ type, event }) {
      if (type !== '@xstate.event' || event.type !== 'sequence') return;
      proposed += event.proposal.requests.filter(({ frames }) =>
        Buffer.from(frames.bytes).includes('slow'),
      ).length;
    }
    const { chain, checks } = await start({ inspect });
    const slow = chain.submit('slow');
    const check = await checks.held('slow');
    let loaded = true;
    const load = ['a', 'b', 'c'].map(async (name) => {
      for (let n = 0; loaded && n < 500; n++) await chain.submitMany(bodies(70, `${name} ${n}`));
      return loaded;
    });
    await overtake(chain);
    check.answer();
    expect(await slow).toMatchObject({ duplicate: false });
    loaded = false;
    expect([proposed, await Promise.all(load)]).toEqual([1, [false, false, false]]);
  });

  test('is not checked again when a restarted sequencer sends it back', async () => {
    let broken = false;
    const sentBack = jest.fn();
    function now() {
      if (!broken) return Date.now();
      broken = false;
      throw new Error('the event cannot be recorded');
    }
    function inspect({ type, event, _transitions }) {
      if (type === '@xstate.microstep' && _transitions[0]?.actions[0] === 'sendBack') sentBack();
      if (type !== '@xstate.event' || event.type !== 'sequence') return;
      broken = Buffer.from(event.proposal.requests[0].frames.bytes).includes('crash');
    }
    const { chain, checks, node, storage } = await start({ inspect, clock: { ...systemClock, now } });
    storage.hold();
    const first = chain.submit('shared');
    await eventually(() => expect(actorOf(node, 'sequencer').lag).toBe(1));
    const crashing = codeOf(chain.submit('crash'));
    await eventually(() => expect(actorOf(node, 'sequencer').health).toBe('restarting'));
    const late = chain.submitMany(['shared', 'late']);
    await eventually(() => expect(actorOf(node, 'sequencer').mailbox.messages).toBe(3));
    storage.release();
    expect([await first, await crashing]).toMatchObject([{ index: 0 }, 'unavailable']);
    expect(await late).toMatchObject([{ index: 0, duplicate: true }, { index: 1 }]);
    expect(sentBack).toHaveBeenCalledTimes(1);
    expect(checks.calls).toEqual([['shared'], ['crash'], ['shared', 'late']]);
  });
});

describe('a pause', () => {
  test('does not wait for a check, and refuses the request that was in it', async () => {
    const { chain, checks } = await start();
    await chain.submit('known');
    const slow = chain.submitMany(['slow', 'known']);
    const check = await checks.held('slow');
    await chain.pause();
    check.answer();
    expect(await slow).toMatchObject([{ error: { code: 'paused' } }, { index: 0, duplicate: true }]);
    expect((await chain.info()).size).toBe(1);
  });

  test("leaves the app's refusals as they are, and ends for a request that is still in its check", async () => {
    const { chain, checks } = await start();
    await chain.pause();
    const [refused, resumed] = [chain.submitMany(['slow 1', 'a']), chain.submit('slow 2')];
    (await checks.held('slow 1')).answer(['no', null]);
    expect(await refused).toMatchObject([{ error: { code: 'rejected' } }, { error: { code: 'paused' } }]);
    await chain.resume();
    (await checks.held('slow 2')).answer();
    expect(await resumed).toMatchObject({ index: 0 });
  });
});

test('a node that stops places a request whose check ends soon, and gives up on one whose check does not', async () => {
  const { chain, checks, node, data } = await start();
  const [soon, never] = [chain.submit('slow 1'), codeOf(chain.submit('slow 2'))];
  const [check, tooLate] = [await checks.held('slow 1'), await checks.held('slow 2')];
  const draining = node.drain();
  check.answer();
  await draining;
  tooLate.answer();
  expect([await soon, await never]).toMatchObject([{ index: 0 }, 'unavailable']);
  await node.close();
  const { txs } = await (await start({ data })).chain.txs();
  expect(txs.map(({ id }) => id)).toEqual([txId('slow 1')]);
});
