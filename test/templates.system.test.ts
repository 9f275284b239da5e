import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { runPawl, startServer } from './support/process';
import { run } from './support/run';

const ROOT = join(__dirname, '..');

jest.setTimeout(400_000);

test.each(['counter', 'ledger', 'exchange'])(
  'the %s template starts with nothing installed',
  async (template) => {
    const cwd = scratchDirectory();
    expect(await runPawl(['init', '--template', template], { cwd })).toMatchObject({ code: 0 });
    const { url } = await startServer({ cwd, data: '.pawl' });
    expect((await connect({ url }).node.status()).chains[0].app.name).toBe(template);
  },
);

test('from an installed package, each template installs, passes its tests and type-checks', async () => {
  const [tools, packed] = [scratchDirectory(), scratchDirectory()];
  const tarball = join(
    packed,
    (await run(ROOT, 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', packed))
      .split('\n')
      .at(-1),
  );
  const install = (cwd, ...what) =>
    run(cwd, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...what);
  writeFileSync(join(tools, 'package.json'), '{}');
  await install(tools, tarball);
  for (const template of ['counter', 'ledger', 'exchange']) {
    const project = join(scratchDirectory(), 'my project');
    await run(tools, 'node_modules/.bin/pawl', 'init', project, '--template', template);
    await install(project);
    expect(await run(project, 'npm', 'test')).toMatch(/\bpass [1-9]\n.* fail 0\n/);
    await run(project, join(ROOT, 'node_modules/.bin/tsc'));
  }
});

test('the demo shows a book that moves, and ends by itself', async () => {
  const args = ['run', '--silent', 'demo:exchange', '--', '--seconds', '6'];
  const { stdout } = await promisify(execFile)('npm', args, { cwd: ROOT });
  expect(new Set(stdout.match(/^bid +\d+ +\d+/gm)).size).toBeGreaterThan(8);
  expect(stdout).toMatch(/transactions, [1-9]\d* trades/);
});
