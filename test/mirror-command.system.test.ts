// `pawl mirror`, as someone who has only a URL and a key would use it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { keyOfChain } from './support/mirrors';
import { runPawl, startPawl, startServer } from './support/process';

const token = 'a-token-that-reads-main';

test('it names the token that it lacks, and with that token copies the chain and runs its app', async () => {
  const cwd = scratchDirectory();
  const main = { app: 'app.js', readTokenEnv: 'READ', block: { timeMs: 0 } };
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ chains: { main } }));
  writeFileSync(
    join(cwd, 'app.js'),
    "export default { name: 'a', version: '1', execute: (tx, ctx) => ctx.set('last', tx.text()) };",
  );
  const operator = await startServer({ cwd, env: { READ: token } });
  const chain = connect({ url: operator.url, token });
  await chain.submit('hello', { wait: 'sealed' });
  const { verifierKey } = await chain.info();
  const args = ['mirror', '--url', operator.url, '--key', verifierKey, '--app', 'app.js', '--port', '0'];

  const refused = startPawl(args, { cwd });
  await eventually(() => expect(refused.stderr()).toMatch(/it answered 401.*PAWL_TOKEN/));
  await refused.kill('SIGTERM');

  const mirror = startPawl(args, { cwd, env: { PAWL_TOKEN: token } });
  await eventually(async () => {
    const url = /listening on (\S+)/.exec(mirror.stdout())[1];
    expect(await connect({ url }).state('last')).toMatchObject({ value: 'hello' });
  });
});

test.each([
  ['--url must be a URL', 'sequencer.example', keyOfChain()],
  ['--url must be a URL', 'http://me:secret@127.0.0.1:1', keyOfChain()],
  ['--key: ', 'http://127.0.0.1:1', 'main'],
])('a bad flag is named: %s', async (words, url, key) => {
  const { code, stderr } = await runPawl(['mirror', '--url', url, '--key', key]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(words) });
  expect(stderr).not.toContain('secret');
});
