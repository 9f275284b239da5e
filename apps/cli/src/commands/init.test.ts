import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { loadConfig } from '@pawl/node';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { runPawl, startServer } from '../../../../test/support/process';

test('init writes a config and an app that run as they are', async () => {
  const directory = join(scratchDirectory(), 'new', 'my chain');
  expect((await runPawl(['init', directory])).code).toBe(0);
  const { url } = await startServer({ args: ['--config', join(directory, 'pawl.yaml')] });
  const chain = connect({ url });
  expect((await chain.submit('hello', { wait: 'executed' })).receipt).toMatchObject({ output: 1 });
});

test('the settings that the config shows as defaults are the defaults', async () => {
  const cwd = scratchDirectory();
  await runPawl(['init'], { cwd });
  const text = readFileSync(join(cwd, 'pawl.yaml'), 'utf8');
  const uncommented = text.replace(/^( *)# (?!origin)(?=\w+: )/gm, '$1');
  expect(uncommented).toMatch(/^ +block: /m);
  writeFileSync(join(cwd, 'full.yaml'), uncommented);
  expect(await loadConfig(join(cwd, 'full.yaml'))).toEqual(await loadConfig(join(cwd, 'pawl.yaml')));
});

test('init overwrites nothing', async () => {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'app.ts'), 'mine');
  expect(await runPawl(['init'], { cwd })).toMatchObject({
    code: 0,
    stdout: 'wrote pawl.yaml\nkept app.ts, which already exists\n',
  });
  expect(readFileSync(join(cwd, 'app.ts'), 'utf8')).toBe('mine');
  expect(await runPawl(['init', 'app.ts'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('app.ts'),
  });
});
