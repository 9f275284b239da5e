import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import vectors from '../../../../packages/protocol/src/fixtures/vectors.json';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { runPawl, startServer } from '../../../../test/support/process';

const APP = `export default { name: 'last', version: '1', execute(tx, ctx) {
  if (tx.text() === 'bad') throw new Error('no good');
  ctx.set(tx.text(), tx.text());
  return tx.text();
} };`;
const CONFIG =
  'origin: example.com\nchains: { main: { app: app.js, stateRoots: { everyMs: 50 }, block: { timeMs: 700 } } }';
const TRICKY = 'é\x1b[2J\u009b\u202e\nok';
const SHOWN = '"é\\u001b[2J\\u009b\\u202e\\nok"';

it('pawl prove writes each kind of proof, and pawl verify checks it with no node', async () => {
  const cwd = scratchDirectory();
  const write = (name, contents) => writeFileSync(join(cwd, name), contents);
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  write('app.js', APP);
  write('pawl.yaml', CONFIG);
  const server = await startServer({ cwd });
  const chain = connect({ url: server.url });
  const { verifierKey } = await chain.info();
  const prove = (...args) => runPawl(['prove', ...args, '--url', server.url], { cwd });
  const verify = (...args) => runPawl(['verify', '--key', verifierKey, '--proof', ...args], { cwd });

  // The block is still open, so the newest root lacks the key, and the command must wait for the next.
  const [good, bad] = await chain.submitMany([TRICKY, 'bad'], { wait: 'executed' });
  const valueClaim = `after block 1 of example.com/main, the key ${SHOWN} had the value ${SHOWN}\n`;
  expect(await prove('state', TRICKY, '--out', 'value')).toMatchObject({
    code: 0,
    stdout: `wrote value: ${valueClaim}`,
  });
  const [absent, tooEarly, audited] = await Promise.all([
    prove('state', 'bad'),
    prove('state', 'bad', '--min-block', '9', '--timeout', '0'),
    runPawl(['verify', '--key', verifierKey, '--url', server.url]),
    prove('receipt', bad.id, '--out', 'receipt'),
    prove('tx', good.id, '--out', 'tx'),
  ]);
  expect(tooEarly).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('covers block 9') });
  expect(await prove('state', 'bad', '--key', vectors.verifierKey)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--key is not the key of this chain'),
  });
  expect(audited.stdout).toMatch(/^block log +2 entries, [12] with a state root$/m);
  await server.kill();

  expect(read('value')).toMatch(/^[\n -~]+$/);
  const [value, receipt] = [JSON.parse(read('value')), JSON.parse(read('receipt'))];
  write(
    'value',
    Buffer.from(`\ufeff${JSON.stringify(value, null, '\t').replaceAll('\n', '\r\n')}`, 'utf16le'),
  );
  write('absent', `\ufeff${absent.stdout}`);
  write('receipt', JSON.stringify({ ...receipt, receipt: { ...receipt.receipt, reason: 'forged' } }));
  write('body', TRICKY);
  write('wrong', JSON.stringify({ ...value, value: 'more' }));
  write('cut', absent.stdout.slice(0, 200));
  write('problem', '{"code":"not_yet","detail":"later"}');

  const passed = (stdout) => ({ code: 0, stdout, stderr: '' });
  const failed = (cause) => ({ code: 1, stdout: '', stderr: expect.stringContaining(cause) });
  const cases = [
    [['value'], passed(`ok: ${valueClaim}`)],
    [['absent'], passed('ok: after block 1 of example.com/main, the key "bad" had no value\n')],
    [
      ['receipt'],
      passed(
        expect.stringMatching(/^ok: transaction 1 .* reverted with the code app in block 1\n(?!.*forged)/s),
      ),
    ],
    [['receipt', '--json'], passed(expect.stringMatching(/^{"ok":true,"kind":"receipt",(?!.*reason)/))],
    [['tx', '--body', 'body'], passed(expect.stringContaining(`${good.id} is transaction 0`))],
    [['receipt', '--body', 'body'], failed('that of another body')],
    [['wrong'], failed('do not lead to its state root')],
    [['cut'], failed('the proof is cut')],
    [['problem'], failed('a node\'s answer "not_yet"')],
  ];
  expect(await Promise.all(cases.map(([args]) => verify(...args)))).toEqual(
    cases.map(([, result]) => result),
  );
});
