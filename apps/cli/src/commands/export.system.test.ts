import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { connect } from '@pawl/client';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { keyOfChain, startLiar, startMirror, startServed } from '../../../../test/support/mirrors';
import { runPawl, startPawl } from '../../../../test/support/process';

const BODIES = ['first', '{"who":"Zoë 😀"}', '\0\x7f\u2028\ufffd\r\n', Uint8Array.of(0xff, 0), 'last'];
const failure = (code, text) => ({ code, stdout: '', stderr: expect.stringContaining(text) });

async function setUp() {
  const cwd = scratchDirectory();
  const { url, chain } = await startServed();
  await chain.submitMany(BODIES);
  await chain.flush();
  const pawl = (args, input) =>
    runPawl([...args, '--key', keyOfChain()], { cwd, input, env: { PAWL_URL: url } });
  return { cwd, url, pawl };
}

test('an export verifies however it was saved, and not once it is changed or cut', async () => {
  const { cwd, url, pawl } = await setUp();
  const range = ['--from', '1', '--to', '4'];
  const [written, piped] = await Promise.all(['out.gz', '-'].map((file) => pawl(['export', file, ...range])));
  expect(written).toMatchObject({ code: 0, stdout: expect.stringContaining('wrote out.gz: 3 transactions') });
  const [text, packed] = [piped.stdout, readFileSync(join(cwd, 'out.gz'))];
  expect(gunzipSync(packed).toString()).toBe(text);

  const jq = (...args) => execFileSync('jq', args, { input: text });
  expect(jq('-j', '.body // empty').toString()).toBe(BODIES[1] + BODIES[2]);
  const verify = (input, ...args) => pawl(['verify', '--bundle', '-', ...args], input);
  const clean = await pawl(['verify', '--bundle', 'out.gz', '--json', ...range]);
  const { timestamp } = await connect({ url }).batch(1);
  expect(JSON.parse(clean.stdout)).toMatchObject({ ok: true, start: 1, end: 4, lastTime: timestamp });
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`;
  for (const saved of [windows, gzipSync(Buffer.from(windows, 'utf16le')), jq('-cSa', '.').subarray(0, -1)])
    expect(await verify(saved, '--json', ...range)).toEqual(clean);

  const notUtf8 = Buffer.from(Buffer.from(text).toString('latin1').replace('\xef\xbf\xbd', '\xff'), 'latin1');
  expect(
    await Promise.all([
      verify(text.replace('Zoë', 'Zoe')),
      verify(notUtf8),
      verify(text, '--from', '0'),
      verify(packed.subarray(0, -30)),
      verify(jq('.')),
      verify('PK\x03\x04'),
      pawl(['verify', '--bundle', 'missing']),
      pawl(['verify', '--from', '0']),
    ]),
  ).toEqual([
    failure(1, 'line 3: the body does not match the id'),
    failure(1, 'line 4: the text is not UTF-8'),
    failure(1, 'line 1: the export does not start at index 0'),
    failure(1, 'the gzip data is cut short'),
    failure(1, 'line 1: this is not one whole JSON object'),
    failure(1, 'unpack it first'),
    failure(2, 'cannot read missing'),
    failure(2, '--from and --to need --bundle'),
  ]);
});

test('an export up to a time that no signature has passed has all that is signed, and says what it cannot prove', async () => {
  const { pawl } = await setUp();
  const { code, stdout, stderr } = await pawl(['export', 'out', '--to', '9000-01']);
  expect([code, stdout, stderr]).toEqual([
    0,
    expect.stringContaining('5 transactions'),
    expect.stringContaining('Check it with --to 5'),
  ]);
  expect(stdout).not.toContain('exactly');
  const check = (to) => pawl(['verify', '--bundle', 'out', '--to', to]);
  expect(await Promise.all([check('5'), check('9000-01')])).toMatchObject([
    { code: 0 },
    failure(1, 'it may leave out'),
  ]);
});

test('a mirror, which may only be behind, gives no export up to a time that it has not passed', async () => {
  const { url, pawl } = await setUp();
  const mirror = await startMirror(url);
  await eventually(() => expect(mirror.chain.progress().batched).toBe(BODIES.length));
  expect(await pawl(['export', 'out', '--to', '9000-01', '--url', mirror.url])).toEqual(
    failure(1, 'only a later signature'),
  );
});

test('an export that fails or is stopped leaves no file, and none replaces a file', async () => {
  const { cwd, url, pawl } = await setUp();
  expect(await pawl(['export', 'out', '--from', '9000-01'])).toEqual(failure(1, 'is in the future'));

  const held = [];
  const slow = await startLiar(url, (path, body, response) =>
    path.startsWith('/txs') ? (held.push(() => response.end(body)), null) : body,
  );
  const [stopped, overtaken] = [1, 2].map(() => startPawl(['export', 'out', '--url', slow], { cwd }));
  await eventually(() => expect(held).toHaveLength(2));
  expect(readdirSync(cwd)).toEqual(Array(2).fill(expect.stringMatching(/^out\.\d+\.partial$/)));
  expect((await stopped.kill('SIGINT')).code).toBeNull();

  writeFileSync(join(cwd, 'out'), 'mine');
  for (const release of held) release();
  expect(await overtaken.finished).toEqual(failure(2, 'out exists'));
  expect(await pawl(['export', 'out'])).toEqual(failure(2, 'out exists'));
  expect([readdirSync(cwd), readFileSync(join(cwd, 'out'), 'utf8')]).toEqual([['out'], 'mine']);
});
