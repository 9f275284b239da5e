// Today's build against the last release's own, which is made from git history.
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FORMAT_VERSION } from '@pawl/journal';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { guardedCluster, ADMIN_TOKEN, TestCluster } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { buildPatched, type Patch } from './support/patched-build';
import { sparePort } from './support/ports';
import { CLI, runPawl, startServer } from './support/process';
import { buildLastRelease, LAST_RELEASE } from './support/release';
import { run } from './support/run';
import { Witness } from './support/witness';

jest.setTimeout(400_000);

const ROOT = join(__dirname, '..');
const env = { PAWL_ADMIN_TOKEN: ADMIN_TOKEN };
const COUNTER = `export default {
  name: 'counter',
  version: '1',
  async execute(tx, ctx) {
    ctx.set('count', ((await ctx.get('count')) ?? 0) + 1);
    ctx.emit('seen', tx.index);
  },
};`;

let release, oldCli;
beforeAll(async () => {
  release = await buildLastRelease();
  oldCli = join(release, 'dist/cli.js');
});

function counterChain(segmentBytes) {
  const app = join(scratchDirectory(), 'counter.js');
  writeFileSync(app, COUNTER);
  const quick = { batch: { maxDelayMs: 20 }, block: { timeMs: 50 }, settlement: { finalizeAfterMs: 20 } };
  return { app, ...quick, archive: { keepBytes: 0, segmentBytes } };
}

async function serve(cli, data?, ...args) {
  const config = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(config, JSON.stringify({ chains: { main: counterChain(5000) } }));
  const server = await startServer({ cli, data, env, args: ['--config', config, ...args] });
  return { ...server, chain: connect({ url: server.url, adminToken: ADMIN_TOKEN }) };
}

const BODIES = Array.from({ length: 60 }, (_, i) => `transaction ${i}`);

/** A node with some of its history in archive files. */
async function withHistory(cli) {
  const server = await serve(cli);
  for (let at = 0; at < BODIES.length; at += 6)
    await server.chain.submitMany(BODIES.slice(at, at + 6), { wait: 'finalized' });
  await eventually(async () => expect((await server.chain.info()).archivedTo).toBeGreaterThan(30));
  return server;
}

async function answersOf(chain) {
  const { number } = await chain.block('latest');
  const blocks = Array.from({ length: number + 1 }, (_, i) => chain.block(i, { receipts: true, diff: true }));
  const { txs } = await chain.txs();
  return Promise.all([
    txs,
    chain.batches(),
    ...blocks,
    chain.listState(),
    chain.logs(),
    chain.heads(),
    chain.proof(txs[7].id),
  ]);
}

async function expectToGoOn(chain) {
  expect(await chain.submitMany(BODIES)).toMatchObject(
    BODIES.map((_, index) => ({ index, duplicate: true })),
  );
  expect(await chain.submit('one more', { wait: 'finalized' })).toMatchObject({ index: BODIES.length });
  expect(await chain.state('count')).toMatchObject({ value: BODIES.length + 1 });
}

const succeeds = async (cli, ...args) => expect(await runPawl(args, { cli, env })).toMatchObject({ code: 0 });

test("the release's directory opens whole after a crash, gives the same answers, and goes on", async () => {
  const old = await withHistory(oldCli);
  const answers = await answersOf(old.chain);
  await old.kill();
  await succeeds(CLI, 'replay', '--data', old.data);

  const { chain, kill } = await serve(CLI, old.data);
  expect(await answersOf(chain)).toEqual(answers);
  await expectToGoOn(chain);
  await kill('SIGTERM');
  await succeeds(CLI, 'replay', '--data', old.data);
  // The release can read what was added, or else it is told by name that it cannot.
  const { code, stderr } = await runPawl(['replay', '--data', old.data], { cli: oldCli });
  if (FORMAT_VERSION === LAST_RELEASE.format) expect(code).toBe(0);
  else expect(stderr).toContain(`says format ${FORMAT_VERSION}`);
});

describe("when an actor's state gains a field", () => {
  const MODEL = 'packages/actors/src/sequencer/model.ts';
  const NEW_FIELD: Patch[] = [
    [MODEL, '  size: Count,', '  size: Count, last: Schema.Number,'],
    [MODEL, 'size: 0,', 'size: 0, last: -1,'],
    [MODEL, 'size: event.end,', 'size: event.end, last: event.end - 1,'],
    [
      'packages/journal/src/format.ts',
      `FORMAT_VERSION = ${FORMAT_VERSION};`,
      `FORMAT_VERSION = ${FORMAT_VERSION + 1};`,
    ],
  ];
  const MIGRATION: Patch = [
    MODEL,
    '  tables: TABLES,',
    '  tables: TABLES, migrations: [(old) => ({ ...old, last: old.size - 1 })],',
  ];

  test("the release's directory starts with its archive files moved away", async () => {
    const old = await withHistory(oldCli);
    await old.kill();
    const [archive, coldStorage] = [join(old.data, 'archive'), join(scratchDirectory(), 'archive')];
    expect(readdirSync(archive).length).toBeGreaterThan(1);
    renameSync(archive, coldStorage);

    // Without its migration, the new field would have the start replay from genesis.
    const copy = join(scratchDirectory(), 'data');
    cpSync(old.data, copy, { recursive: true });
    await expect(serve(await buildPatched('apps/cli/src/main.ts', NEW_FIELD), copy)).rejects.toThrow(
      '.seg is missing',
    );

    const next = await buildPatched('apps/cli/src/main.ts', [...NEW_FIELD, MIGRATION]);
    // A start that fails has stored nothing, so the release still opens the directory.
    await expect(serve(next, old.data, '--app', 'missing.js')).rejects.toThrow('missing.js');
    await (await serve(oldCli, old.data)).kill();

    for (const start of ['from the old snapshot', 'from its own']) {
      const { chain, url, kill } = await serve(next, old.data, '--inspect');
      const { state } = await (await fetch(`${url}/inspector/api/actor?address=main/sequencer`)).json();
      expect([start, state.last]).toEqual([start, state.size - 1]);
      await expectToGoOn(chain);
      await kill('SIGTERM');
    }

    cpSync(coldStorage, archive, { recursive: true });
    await succeeds(next, 'replay', '--data', old.data);
    for (const cli of [oldCli, CLI])
      expect(
        await runPawl(['replay', '--data', old.data, '--repair', '--accept-loss'], { cli }),
      ).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(new RegExp(`says format ${FORMAT_VERSION + 1}.*Upgrade Pawl`)),
      });
  });
});

test("the release's backup restores", async () => {
  const old = await withHistory(oldCli);
  const [backup, data] = [join(scratchDirectory(), 'backup'), join(scratchDirectory(), 'data')];
  await succeeds(oldCli, 'backup', backup, '--url', old.url);
  await succeeds(CLI, 'restore', backup, '--data', data);
  cpSync(join(old.data, 'key.pem'), join(data, 'key.pem'));
  const { chain } = await serve(CLI, data, '--accept-fork');
  expect(await answersOf(chain)).toEqual(await answersOf(old.chain));
  await expectToGoOn(chain);
});

const CLIENT_PROGRAM = `
const { connect, verifyProof } = await import(process.argv[1]);
const chain = connect({ url: process.argv[2], adminToken: process.argv[3] });
const { id, index, receipt } = await chain.submit('from a client', { wait: 'finalized' });
await chain.admin.flush();
let followed = 0;
for await (const tx of chain.follow({ from: 0, to: index + 1 })) followed++;
for await (const block of chain.followBlocks({ from: 0, to: 3, receipts: true, diff: true })) followed++;
const proved = verifyProof((await chain.proof(id)).text, 'from a client', (await chain.info()).verifierKey).index;
const tile = await chain.tile({ level: 0, index: 0, width: 2 });
const { value } = await chain.state('count');
console.log(index, receipt.outcome, followed, proved, tile.length, value, await chain.node.isReady());`;

test.each([
  ["the release's client and commands work with today's node", () => [release, ROOT]],
  ["today's client and commands work with the release's node", () => [ROOT, release]],
])('%s', async (_, builds) => {
  const [caller, server] = builds();
  const { url, chain } = await withHistory(join(server, 'dist/cli.js'));
  const [cli, seen] = [join(caller, 'dist/cli.js'), join(scratchDirectory(), 'seen.txt')];
  const verify = ['verify', '--url', url, '--key', (await chain.info()).verifierKey];
  await succeeds(cli, ...verify, '--save', seen);
  const client = join(caller, 'dist/client.js');
  expect(
    await run(
      ROOT,
      process.execPath,
      '--input-type=module',
      '--eval',
      CLIENT_PROGRAM,
      client,
      url,
      ADMIN_TOKEN,
    ),
  ).toBe('60 succeeded 64 60 64 61 true');
  await succeeds(cli, ...verify, '--since', seen);
  await succeeds(cli, 'status', '--url', url);
  expect((await runPawl(['tail', '--url', url, '--from', '0', '--until-idle'], { cli })).stdout).toContain(
    'from a client',
  );
});

test("the release's commands work with a chain that a quorum finalizes, and with its mirror", async () => {
  const [own, theirs] = [scratchDirectory(), scratchDirectory()];
  const configure = (cwd, config) => writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify(config));
  const keysIn = async (cwd) => JSON.parse((await runPawl(['key', '--json'], { cwd })).stdout);
  const [port, mirrorPort] = [await sparePort(), await sparePort()];
  const main = { ...counterChain(5000), witnesses: { policy: 'policy.txt' }, settlement: { kind: 'quorum' } };
  configure(own, { chains: { main } });
  const verifierKey = (await keysIn(own)).chains.main;
  const mirror = { url: `http://127.0.0.1:${port}`, verifierKey };
  configure(theirs, { witness: { name: 'm' }, chains: { main: { app: main.app, mirror } } });
  const witness = `witness m ${(await keysIn(theirs)).witness.verifierKey} http://127.0.0.1:${mirrorPort}/witness`;
  writeFileSync(join(own, 'policy.txt'), `${witness}\nquorum m\n`);
  const operator = await startServer({ cwd: own, data: '.pawl', port });
  const copy = await startServer({ cwd: theirs, data: '.pawl', port: mirrorPort });

  const submit = ['submit', '--wait', 'finalized', '--url', operator.url];
  expect(await runPawl(submit, { cli: oldCli, input: 'from the release' })).toMatchObject({ code: 0 });
  for (const { url } of [operator, copy]) {
    await succeeds(oldCli, 'verify', '--url', url, '--key', verifierKey);
    await succeeds(oldCli, 'status', '--url', url);
    const { stdout } = await runPawl(['tail', '--url', url, '--from', '0', '--until-idle'], { cli: oldCli });
    expect(stdout).toContain('from the release');
  }
});

/** Pawl makes these, and a program only uses them. So today's must serve as the release's, and not the other way. */
const GAINED_MEMBERS = ['AppContext', 'Chain', 'NodeChain', 'RunningNode', 'TestChain'];

/** A copy of the release's build whose types know the values that only a new setting brings: an error code, and a kind of settlement. */
function withNewValues() {
  const dist = join(release, 'dist-with-held');
  cpSync(join(release, 'dist'), dist, { recursive: true });
  for (const file of readdirSync(dist).filter((name) => name.endsWith('.d.ts'))) {
    const text = readFileSync(join(dist, file), 'utf8')
      .replace('readonly unavailable: 503;', '$& readonly held: 409;')
      .replace("readonly kind: 'local' | 'manual' | 'evm'", "$& | 'quorum'");
    writeFileSync(join(dist, file), text);
  }
  return dist;
}

test('every export, type, flag and route of the release is still there', async () => {
  const oldDist = withNewValues();
  const checks = ['index', 'client', 'testing'].flatMap((entry) => {
    const declarations = readFileSync(join(release, `dist/${entry}.d.ts`), 'utf8');
    const names = [...declarations.matchAll(/^export (?:type )?\{(.*)\}/gm)].flatMap(([, list]) =>
      list.split(',').map((each) => each.trim().split(' ').at(-1)),
    );
    // A function or class is used as a value, and all else as a type, in both directions unless it has grown.
    const uses = names.map((name) => {
      const typeArguments = ['TestAppOptions', 'TestChain'].includes(name) ? '<{ n: number }>' : '';
      const [old, now] = ['old', 'now'].map((build) => `${build}${entry}.${name}${typeArguments}`);
      if (GAINED_MEMBERS.includes(name)) return `export const ${entry}${name} = (a: ${now}): ${old} => a;`;
      return /^[a-z]|Error$/.test(name)
        ? `export const ${entry}${name}: typeof ${old} = ${now};`
        : `export const ${entry}${name} = (a: ${old}, b: ${now}): [${now}, ${old}] => [a, b];`;
    });
    return [
      `import * as old${entry} from '${oldDist}/${entry}.js';`,
      `import * as now${entry} from '${ROOT}/dist/${entry}.js';`,
      ...uses,
    ];
  });
  expect(checks.length).toBeGreaterThan(40);
  const project = scratchDirectory();
  writeFileSync(join(project, 'uses.mts'), checks.join('\n'));
  await run(
    project,
    join(ROOT, 'node_modules/.bin/tsc'),
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    'uses.mts',
  );
  await run(project, process.execPath, 'uses.mjs');

  const help = async (cli, ...command) => (await runPawl([...command, '--help'], { cli })).stdout;
  const commands = [...(await help(oldCli)).split('Commands:')[1].matchAll(/^ {2}(?!help)(\w+)/gm)].map(
    ([, name]) => name,
  );
  expect(commands).toContain('serve');
  for (const command of commands)
    expect((await help(CLI, command)).match(/--[\w-]+/g)).toEqual(
      expect.arrayContaining((await help(oldCli, command)).match(/--[\w-]+/g)),
    );

  const [old, now] = [
    await (await serve(oldCli)).chain.node.openapi(),
    await (await serve(CLI)).chain.node.openapi(),
  ];
  // The words for a person may change, a list of codes may grow, and a route may gain parameters that are not required.
  function essentials(key, value) {
    if (key === 'summary' || key === 'description') return undefined;
    if (key === 'enum') return Object.fromEntries(value.map((each) => [each, true]));
    if (key !== 'parameters') return value;
    const required = value.flatMap(({ name, required }) => (required ? name : []));
    return { required, byName: Object.fromEntries(value.map((each) => [each.name, each])) };
  }
  const [oldPaths, nowPaths] = [old, now].map(({ paths }) => JSON.parse(JSON.stringify(paths, essentials)));
  expect(nowPaths).toMatchObject(oldPaths);
});

test.each([
  ['manual', 'was down', 'held'],
  ['manual', 'followed', 'held'],
  ['local', 'was down', 'local.idle'],
  ['local', 'followed', 'local.idle'],
])(
  "the release's leader settles as %s, and a local standby that %s is %s when it takes over",
  async (kind, standby, state) => {
    const cluster = new TestCluster(await startEtcd({ size: 1 }), {
      chains: { main: { block: { timeMs: 0 } } },
    });
    const old = await cluster.add({ chains: { main: { block: { timeMs: 0 }, settlement: { kind } } } });
    const [chain, next] = [old.client(), await cluster.add()];
    await old.start({ cli: oldCli });
    await chain.submit('a', { wait: kind === 'local' ? 'finalized' : 'sealed' });
    await chain.admin.flush();
    if (standby === 'followed') {
      // With every block final, the journal does not show who made it so.
      if (kind === 'manual') await chain.admin.settle({ finalized: 1 });
      await next.start();
    }
    await old.stop('SIGTERM');
    if (!next.server) await next.start();
    const { actors } = await (await cluster.leader()).status();
    expect(actors.find(({ actor }) => actor === 'settler').state).toBe(state);
  },
);

test("today's build and the release take turns to lead, and each follows the other", async () => {
  const cluster = await guardedCluster({ cluster: { leaseSeconds: 15 } });
  const builds = new Map([
    [await cluster.add(), oldCli],
    [await cluster.add({ cluster: { forwardWrites: true } }), CLI],
  ]);
  const [old, today] = builds.keys();
  for (const [node, cli] of builds) await node.start({ cli });
  for (const [turn, [node, cli]] of [...builds, ...builds].slice(0, 3).entries()) {
    expect(await cluster.leader()).toBe(node);
    if (turn < 2) {
      const [heir, cause] = node === old ? [today, 'cannot hand over'] : [old, 'cannot be handed the lead'];
      const refused = await runPawl(['cluster', 'transfer', heir.url, '--url', today.url], { env });
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
    }
    await node.stop('SIGTERM');
    expect(await cluster.client().submit(`turn ${turn}`)).toMatchObject({ index: turn });
    await node.start({ cli });
    await cluster.converge();
    expect(await (await today.post('/v1/chains/main/txs', `turn ${turn}`)).json()).toMatchObject({
      index: turn,
    });
  }
});

test('a cluster is upgraded one member at a time under load, and loses nothing', async () => {
  const cluster = new TestCluster(await startEtcd(), {
    cluster: { tailBytes: 1024 * 1024 },
    chains: { main: counterChain(100_000) },
  });
  for (let i = 0; i < 3; i++) await (await cluster.add()).start({ cli: oldCli });
  const witness = new Witness(cluster);
  await witness.seeProgress();
  const leader = await cluster.leader();
  const [first, second] = cluster.nodes.filter((node) => node !== leader);

  await first.stop('SIGTERM');
  await first.start();
  await witness.seeProgress();
  // This one comes back empty, once the tail has been trimmed, so it needs the backup of a peer.
  await eventually(
    async () => expect(await cluster.etcd.ctl('get', '/pawl/test/state/floor')).not.toContain('"offset":0}'),
    60_000,
  );
  await second.stop();
  rmSync(second.data, { recursive: true });
  await second.start();
  await eventually(() => expect(second.server.stderr()).toContain("Loaded a peer's backup"), 60_000);
  await witness.seeProgress();

  // The old leader follows a new one for a while, as when it is restarted before its upgrade.
  await leader.stop('SIGTERM');
  await cluster.leader();
  await leader.start({ cli: oldCli });
  await witness.seeProgress();
  // It could not read the block log's events, so there are none until it is upgraded.
  const next = await cluster.leader();
  const { actors } = await next.status();
  expect(actors.find(({ actor }) => actor === 'block-log').error).toContain(`are upgraded: ${leader.url}`);
  await expect(next.get('/v1/chains/main/block-log/checkpoint')).rejects.toThrow('not_yet');
  await leader.stop('SIGTERM');
  await leader.start();
  await witness.seeProgress();
  await eventually(() => leader.client().blockLog.checkpoint(), 60_000);
  await witness.verify();
});
