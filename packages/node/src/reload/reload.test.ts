import { defineApp, inProcessRunner } from '@pawl/app-host';
import { NEVER_MS } from '../../../../test/support/app-node';
import { eventually } from '../../../../test/support/eventually';
import { heldChecks } from '../../../../test/support/held-checks';
import { caughtUp, startMirror, startServed } from '../../../../test/support/mirrors';
import { startTestNode } from '../../../../test/support/node';
import {
  MAIN_KEY,
  ORIGIN,
  policyFile,
  requestFor,
  startNetwork,
  startWitness,
} from '../../../../test/support/witnessing';
import { reloadableChanges } from '../config/changes';
import { parseConfig } from '../config/load';

const counter = (version, hooks = {}) =>
  defineApp({
    name: 'counter',
    version,
    async execute(_, ctx) {
      ctx.set('count', ((await ctx.get('count')) ?? 0) + 1);
      return version;
    },
    queries: { count: async (_, ctx) => ({ version, count: await ctx.get('count') }) },
    ...hooks,
  });

const fails = () => {
  throw new Error('no such column');
};
const APPS = {
  one: counter('1'),
  two: counter('2', { migrate: async (ctx) => ctx.set('count', 100 * (await ctx.get('count'))) }),
  broken: counter('3', { migrate: fails, genesis: fails }),
  timed: counter('4', {
    migrate: (ctx) => ctx.schedule('tick', 0),
    onTimer: (_, ctx) => ctx.set('ticked', true),
  }),
};

/** An app's file is its name in `APPS`. */
async function startReloadable(chains, options = {}) {
  const open = new Set();
  const startRunner = async (runner) => {
    const app = inProcessRunner(APPS[runner.file.split('/').at(-1)], runner.storage, runner);
    open.add(app);
    return { ...app, close: () => open.delete(app) };
  };
  const started = await startTestNode({ startRunner, ...options, config: { origin: ORIGIN, chains } });
  const reload = (next, rest = {}) =>
    started.node.reload(parseConfig({ origin: ORIGIN, chains: next, ...rest }));
  return { ...started, reload, open };
}

describe('a reload', () => {
  it('adds a chain, which works at once and after a restart', async () => {
    const { node, reload, data } = await startReloadable({ main: {} });
    const chains = {
      main: {},
      tenant: { app: 'one', block: { timeMs: 0 }, stateRoots: {}, settlement: { finalizeAfterMs: 0 } },
    };
    expect(await reload(chains)).toEqual(['chains.tenant']);

    const first = await node.chain('tenant').submit('a', { wait: 'finalized' });
    expect(first).toMatchObject({ index: 0, status: 'finalized', receipt: { output: '1' } });
    await node.chain('tenant').submitMany(Array.from({ length: 3000 }, (_, i) => `tx ${i}`));
    expect(await node.chain('tenant').submit('a')).toMatchObject({ index: 0, duplicate: true });
    expect(await node.chain('tenant').indexOf(first.id)).toBe(0);
    // With two chains, neither may keep the main thread to itself.
    expect(node.chain('main').turns.fitsOneTurn({ items: 5000 })).toBe(false);

    await node.close();
    const again = await startReloadable(chains, { data });
    expect(await again.node.chain('tenant').submit('a')).toMatchObject({ index: 0, duplicate: true });
  });

  it('seals the pending block under the old app, and runs the new one from the next', async () => {
    const block = { timeMs: NEVER_MS };
    const { chain, reload, open } = await startReloadable({ main: { app: 'one', block } });
    await chain.submitMany(['a', 'b'], { wait: 'executed' });

    expect(await reload({ main: { app: 'two', block } })).toEqual(['chains.main.app']);

    expect(await chain.block(1)).toMatchObject({ start: 0, end: 2 });
    expect(await chain.submit('c', { wait: 'executed' })).toMatchObject({ receipt: { output: '2' } });
    expect((await chain.query('count')).result).toEqual({ version: '2', count: 201 });
    expect(open.size).toBe(1);
  });

  it('leaves the app and its pending block alone if they have not changed', async () => {
    const main = { app: 'one', block: { timeMs: NEVER_MS } };
    const { chain, reload, open } = await startReloadable({ main });
    const [app] = open;
    await chain.submit('a', { wait: 'executed' });

    expect(await reload({ main: { ...main, maxTxBytes: 3 } })).toEqual(['chains.main.maxTxBytes']);

    expect([[...open], chain.lastSealed()]).toEqual([[app], 0]);
    await expect(chain.submit('long')).rejects.toMatchObject({ code: 'too_large' });
    expect(await chain.info()).toMatchObject({ maxTxBytes: 3 });
  });

  it('starts the timers for an app that is the first to have them, and stops them with it', async () => {
    const block = { timeMs: 0 };
    const { node, chain, reload } = await startReloadable({ main: { app: 'one', block } });
    const hasTimers = () => node.status().actors.some(({ actor }) => actor === 'timers');
    const listeners = node.log['listeners'].size;

    await reload({ main: { app: 'timed', block } });
    await eventually(async () => expect(await chain.state('ticked')).toMatchObject({ value: true }));
    await expect(chain.submit('\0pawl system v1\n{}')).rejects.toMatchObject({ code: 'invalid' });
    expect(hasTimers()).toBe(true);

    await reload({ main: { app: 'one', block } });
    expect([hasTimers(), node.log['listeners'].size]).toEqual([false, listeners]);
  });

  it('has the new app check what the old one had not answered', async () => {
    const [old, next] = [heldChecks(), heldChecks()];
    const startRunner = (options) => (options.file.endsWith('one') ? old : next).startRunner(options);
    const { chain, reload } = await startReloadable({ main: { app: 'one' } }, { startRunner });
    const submitted = chain.submit('slow');
    const asked = await old.held('slow');

    await reload({ main: { app: 'two' } });
    asked.fail(new Error('The app is closed'));
    (await next.held('slow')).answer();

    expect(await submitted).toMatchObject({ index: 0 });
  });

  it('carries a flush over to the block-producer that it starts', async () => {
    let release;
    const gate = new Promise((resolve) => (release = resolve));
    APPS.slow = counter('1', { execute: () => gate });
    const block = { timeMs: NEVER_MS };
    const inspect = ({ event }) => event?.type === 'drain' && release(null);
    const { node, chain, reload } = await startReloadable({ main: { app: 'slow', block } }, { inspect });
    const producer = () => node.status().actors.find(({ actor }) => actor === 'block-producer');
    await chain.submit('a');
    await eventually(() => expect(producer().state).toBe('opening'));
    await chain.submit('b');

    await Promise.all([chain.flush(), reload({ main: { app: 'one', block } })]);

    expect(await chain.block(2)).toMatchObject({ start: 1, end: 2 });
  });

  it('retires a chain and brings it back', async () => {
    const { chain, reload } = await startReloadable({ main: { app: 'one' } });
    await reload({ main: { app: 'one', retired: true } });
    await expect(chain.submit('a')).rejects.toMatchObject({ code: 'forbidden' });
    await reload({ main: { app: 'one' } });
    expect(await chain.submit('a', { wait: 'executed' })).toMatchObject({ receipt: { output: '1' } });
  });

  it('finalizes by a new policy, and asks its witnesses', async () => {
    const { callWitness, down } = await startNetwork(2);
    const main = (...witnesses) => ({
      block: { maxTxs: 1 },
      batch: { maxDelayMs: 0 },
      settlement: { kind: 'quorum' },
      witnesses: { policy: policyFile(1, witnesses) },
    });
    const { node, chain, reload } = await startReloadable({ main: main(1) }, { callWitness });
    await chain.submit('a', { wait: 'finalized' });
    down(1);
    const waiting = chain.submit('b', { wait: 'finalized' });

    expect(await reload({ main: main(1) })).toEqual([]);
    expect(await reload({ main: main(2) })).toEqual(['chains.main.witnesses']);

    expect(await waiting).toMatchObject({ status: 'finalized' });
    expect(node.status().chains[0].witnessed.witnesses).toMatchObject([{ name: 'w2', txs: 2 }]);
  });

  it("leaves a mirror's queries on the app that it has loaded", async () => {
    const apps = { 'app.ts': APPS.one };
    const operator = await startServed({ apps, config: { chains: { main: { app: 'app.ts' } } } });
    const mirror = await startMirror(operator.url, { apps, main: { app: 'app.ts' } });
    await operator.chain.submit('a');
    await caughtUp(mirror, operator);
    const before = await mirror.chain.query('count');

    apps['app.ts'] = counter('1', { queries: { count: () => 'edited' } });
    await mirror.node.reload({ ...mirror.node.config, cors: ['*'] });

    expect(await mirror.chain.query('count')).toEqual(before);
  });

  it('gives a witness another log', async () => {
    const { node } = await startWitness(1, { config: { witness: { logs: [] } } });
    const request = await requestFor(0, 2);
    expect(await node.addCheckpoint(request)).toMatchObject({ status: 404 });
    await node.reload(parseConfig({ witness: { name: 'witness.example/w1', logs: [MAIN_KEY] } }));
    expect(await node.addCheckpoint(request)).toMatchObject({ status: 200 });
  });
});

describe('a new chain whose genesis passes its trial, and no more,', () => {
  function startWithTenant(later) {
    let calls = 0;
    APPS.fickle = counter('1', { genesis: () => (calls++ === 0 ? null : later()) });
    return startReloadable({ main: {} });
  }
  const chains = { main: {}, tenant: { app: 'fickle' } };

  it('holds up no later reload, and starts once one brings another app', async () => {
    const { node, reload } = await startWithTenant(fails);
    await expect(reload(chains)).rejects.toThrow('no such column');
    expect(await reload(chains, { cors: ['*'] })).toEqual(['cors']);
    await reload({ ...chains, tenant: { app: 'one' } });
    expect(await node.chain('tenant').submit('a', { wait: 'executed' })).toMatchObject({
      receipt: { output: '1' },
    });
  });

  it('does not keep the node from stopping', async () => {
    let onHang;
    const hangs = new Promise((resolve) => (onHang = resolve));
    const { node, reload } = await startWithTenant(() => new Promise(() => onHang()));
    const reloading = expect(reload(chains)).rejects.toThrow('shutting down');
    await hangs;
    await Promise.all([node.close(), reloading]);
  });
});

describe('a reload that is refused', () => {
  const main = { app: 'one', block: { timeMs: NEVER_MS } };

  it.each([
    [
      'a failing migrate',
      { main: { ...main, app: 'broken' }, tenant: { app: 'one' } },
      {},
      /chains.main.app: .*no such column/,
    ],
    [
      'a failing genesis',
      { main: { ...main, app: 'two' }, tenant: { app: 'broken' } },
      {},
      /chains.tenant.app: .*no such column/,
    ],
    [
      'an inbox without its hook',
      { main: { ...main, inbox: [{ chain: 'main' }] } },
      {},
      /inbox needs an app that has onLog/,
    ],
    ['a chain that is left out', { tenant: {} }, {}, /config: chains.main is left out.*retired: true/],
    [
      'settings that need a restart',
      { main: { ...main, maxTxBytes: 3, mempool: {}, settlement: { kind: 'manual' } }, tenant: {} },
      { origin: 'other.example' },
      /^config: origin has changed, which needs a restart\nconfig: chains.main.mempool has .*\nconfig: chains.main.settlement has .*$/,
    ],
    [
      'a variable that is not set',
      { main },
      { follow: { l1: { chainId: 1, rpcEnv: 'L1_RPC_URL' } } },
      /L1_RPC_URL, which is not set/,
    ],
  ])('changes nothing, and names %s', async (_, chains, rest, message) => {
    const { node, chain, reload, open } = await startReloadable({ main });
    await chain.submit('a', { wait: 'executed' });
    const { config } = node;

    await expect(reload(chains, rest)).rejects.toThrow(message);

    expect(node.config).toBe(config);
    expect([node.chainNames, [...node.log.journal.streams.keys()]]).toEqual([['main'], ['main']]);
    expect([open.size, chain.lastSealed()]).toEqual([1, 0]);
    expect(await chain.submit('long', { wait: 'executed' })).toMatchObject({ receipt: { output: '1' } });
  });

  it('names the retiring of a chain that settles on an EVM chain', () => {
    const settlement = { kind: 'evm', rpc: 'http://127.0.0.1:1', keyEnv: 'KEY' };
    const [before, after] = [false, true].map((retired) =>
      parseConfig({ chains: { main: { settlement, retired } } }),
    );
    expect(() => reloadableChanges(before, after, 'config')).toThrow(
      'chains.main.retired has changed, which needs a restart',
    );
  });

  it('closes what it has loaded if the node begins to stop', async () => {
    const { node, reload, open } = await startReloadable({ main });
    const reloading = reload({ main: { ...main, app: 'two' }, tenant: { app: 'one' } });
    await Promise.all([node.close(), expect(reloading).rejects.toMatchObject({ code: 'unavailable' })]);
    expect(open.size).toBe(0);
  });
});
