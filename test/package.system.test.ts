import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from './support/cleanup';
import { run } from './support/run';

const ROOT = join(__dirname, '..');
/** CI names a second Node here, so that both ends of the supported range are tried. */
const NODES = [process.execPath, ...(process.env.PAWL_TEST_NODE ? [process.env.PAWL_TEST_NODE] : [])];

// An install from git builds the package. With this checkout's cache, it only repeats the steps whose inputs differ.
process.env.TURBO_CACHE_DIR = join(ROOT, '.turbo/cache');

const PROGRAM = `
import { defineApp, startNode, type CheckContext, type Timer } from 'pawl';
import { connect } from 'pawl/client';
import { testApp } from 'pawl/testing';

const [data = '', app] = (globalThis as unknown as { process: { argv: string[] } }).process.argv.slice(2);
const node = await startNode({ data, app, http: { port: 0 }, logLevel: 'silent' });
const { verifierKey } = await node.chain().info();
const chain = connect({ url: node.url ?? '', verifierKey: verifierKey ?? undefined });
const { index, receipt } = await chain.submit('hello', { wait: 'sealed' });
const place: number = index;
// @ts-expect-error The types are real, and not \`any\`.
const wrong: string = index;
for await (const tx of chain.follow({ from: 0, to: 1 })) console.log(place, wrong, tx.id.slice(0, 8), receipt?.outcome);
await node.close();
const typed = defineApp({ name: 'a', version: '1', prepare: () => ({ n: 1 }), check: (_, ctx) => ctx.get('a'), execute: (tx) => tx.prepared.n });
await (await testApp(typed)).upgrade(typed);
const queried = defineApp({
  name: 'a',
  version: '1',
  check: (_, ctx: CheckContext<{ fee: number }>) => ({ priority: ctx.params.fee }),
  execute: (_, ctx) => ctx.schedule('a', ctx.params.fee),
  onTimer: (timer: Timer<{ id: string }>) => timer.data.id,
  queries: { double: async ({ n }: { n: number }, ctx) => ({ twice: 2 * n, chain: ctx.chain }), loose: (args) => [args] },
});
const twice: number = (await (await testApp(queried)).query('double', { n: 1 })).twice;
const typedClient = connect<typeof queried>({ url: 'http://127.0.0.1:1' });
export async function neverCalled(): Promise<string> {
  // @ts-expect-error There is no such query.
  await typedClient.query('triple', { n: twice });
  // @ts-expect-error Its argument has a type.
  await typedClient.query('double', { n: '1' });
  // @ts-expect-error It cannot do without one.
  await typedClient.query('double');
  await Promise.all([typedClient.query('loose', 1), chain.query('anything'), chain.query('anything', [1], {})]);
  return (await typedClient.query('double', { n: 1 })).result.chain;
}
console.log(typeof (await testApp(defineApp({ name: 'a', version: '1', execute: () => 1 }))));
`;

/** From the build that is there, which other tests are running. */
async function packed() {
  const directory = scratchDirectory();
  await run(ROOT, 'npm', 'pack', '--ignore-scripts', '--pack-destination', directory);
  return join(directory, readdirSync(directory)[0]);
}

test.each([
  ['npm pack', packed],
  ['a git URL', () => `git+file://${ROOT}`],
])(
  'installed from %s, the command and the imports work, types included',
  async (_, source) => {
    const project = scratchDirectory();
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(project, 'program.ts'), PROGRAM);
    writeFileSync(
      join(project, 'app.ts'),
      `import { defineApp } from 'pawl';\nexport default defineApp({ name: 'a', version: '1', execute: (tx) => tx.text() });`,
    );
    await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', await source());
    await run(
      project,
      join(ROOT, 'node_modules/.bin/tsc'),
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2023',
      'program.ts',
      'app.ts',
    );
    expect(await run(project, 'node_modules/.bin/pawl', '--help')).toContain('serve');
    const shipped = `require.resolve('pawl/contracts/IPawlSettlement.sol'), require('pawl/contracts/PawlSettlement.json').bytecode`;
    expect(await run(project, process.execPath, '--print', shipped)).toMatch(/^0x[0-9a-f]{1000,}$/);

    for (const [i, node] of NODES.entries()) {
      expect(await run(project, node, 'program.js', `data-${i}`, 'app.ts')).toBe(
        '0 0 2cf24dba succeeded\nobject',
      );
      const report = await run(
        project,
        node,
        'node_modules/.bin/pawl',
        'replay',
        '--data',
        `data-${i}`,
        '--json',
      );
      expect(JSON.parse(report)).toMatchObject({ ok: true, chains: { main: { size: 1 } } });
    }
  },
  400_000,
);
