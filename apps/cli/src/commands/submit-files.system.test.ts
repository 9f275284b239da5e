import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { connect } from 'pawl/client';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { runPawl, startPawl, startServer } from '../../../../test/support/process';

/** More than one chunk of input, and more than one request. */
const LINES = Array.from({ length: 3000 }, (_, i) => `event ${i} `.padEnd(200, '.'));

async function setUp() {
  const [{ url }, cwd] = [await startServer(), scratchDirectory()];
  const chain = connect({ url });
  function submit(name, contents, ...args) {
    if (name !== '-') writeFileSync(join(cwd, name), contents);
    return runPawl(['submit', name, '--url', url, ...args], { cwd, input: name === '-' ? contents : '' });
  }
  async function stored() {
    const bodies = [];
    for (let page; (page = await chain.txs({ from: bodies.length, limit: 1000 })).txs.length > 0;)
      bodies.push(...page.txs.map(({ body }) => Buffer.from(body, 'base64').toString()));
    return bodies;
  }
  return { url, cwd, submit, stored };
}

describe('pawl submit', () => {
  it('sends the lines of a gzip file, from the file or from stdin', async () => {
    const { submit, stored } = await setUp();
    const packed = gzipSync(LINES.join('\n'));
    expect(await submit('events.log.gz', packed)).toMatchObject({ code: 0, stderr: '' });
    expect(await stored()).toEqual(LINES);
    expect((await submit('-', packed)).stdout).toMatch(/^0 new, 3000 duplicate/);
  });

  it('refuses a JSON array over many lines, until it is given a format', async () => {
    const { submit, stored } = await setUp();
    const text = '[\n  { "id": 9007199254740993 },\n  "b"\n]\n';
    expect(await submit('events.json', text)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/--format json.*\nnothing was sent/),
    });
    await submit('events.json', text, '--format', 'json');
    expect(await submit('events.json', text, '--format', 'lines')).toMatchObject({ code: 0, stderr: '' });
    expect(await stored()).toEqual(['{"id":9007199254740993}', '"b"', ...text.trim().split('\n')]);
  });

  it('sends CSV as lines after a warning, and as records with --format csv', async () => {
    const { submit, stored } = await setUp();
    const text = 'id;note\n1;"two\nlines"\n';
    expect((await submit('notes.csv', text)).stderr).toMatch(/^warning: .*--format csv.*\n$/);
    expect(await submit('notes.csv', text, '--format', 'csv')).toMatchObject({ code: 0, stderr: '' });
    expect(await stored()).toEqual([...text.trim().split('\n'), '{"id":"1","note":"two\\nlines"}']);
  });

  it('stores the same record from each way in which a spreadsheet saves it', async () => {
    const { submit, stored } = await setUp();
    for (const [contents, ...args] of [
      [Buffer.from('\ufeffitem\tprice\r\ncafé\t3 €\r\n', 'utf16le')],
      ['\ufeffitem,price\r\ncafé,3 €\r\n,\r\n'],
      [Buffer.from('item;price\r\ncaf\xe9;3 \x80\r\n', 'latin1'), '--encoding', 'cp1252'],
    ])
      expect(await submit('a.csv', contents, '--format', 'csv', ...args)).toMatchObject({ code: 0 });
    expect(await stored()).toEqual(['{"item":"café","price":"3 €"}']);
  });

  it('hints at --source for equal lines, which keeps them apart once', async () => {
    const { submit, stored } = await setUp();
    const text = 'ping\n'.repeat(5);
    expect(await submit('a.log', text)).toMatchObject({
      stdout: expect.stringMatching(/^1 new, 4 duplicate/),
      stderr: expect.stringMatching(/^line 2 .*--source/),
    });
    await submit('a.log', text, '--source', 'a');
    expect((await submit('-', text, '--source', 'a')).stdout).toMatch(/^0 new, 5 duplicate/);
    const wrapped = [1, 2, 3, 4, 5].map((line) => JSON.stringify({ source: 'a', line, data: 'ping' }));
    expect(await stored()).toEqual(['ping', ...wrapped]);
  });

  it('sends nothing of a file that is malformed at its last line', async () => {
    const { submit, stored } = await setUp();
    const text = `${LINES.join('\n')}\n`;
    for (const [name, contents, ...args] of [
      ['cut.log.gz', gzipSync(`${text}last`).subarray(0, -8)],
      ['long.log', text + 'x'.repeat(2_000_000)],
      ['above-the-chains-limit.log', text + 'x'.repeat(200_000)],
      ['ragged.csv', `${text}a,b`, '--format', 'csv'],
      ['cut.json', `["${LINES.join('",\n"')}",\n{`, '--format', 'json'],
      ['latin1.log', Buffer.from(`${text}caf\xe9`, 'latin1'), '--source', 'a'],
    ])
      expect(await submit(name, contents, ...args)).toEqual({
        code: 2,
        stdout: '',
        stderr: expect.stringMatching(/^error: line 3001: .*\nnothing was sent\n$/),
      });
    expect(await stored()).toEqual([]);
  });

  it('sends a file with no token to a chain that guards only its reads', async () => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, 'pawl.yaml'), 'chains: { main: { readTokenEnv: READ_TOKEN } }');
    writeFileSync(join(cwd, 'a.log'), 'a\n');
    const { url } = await startServer({ cwd, env: { READ_TOKEN: 'a-long-enough-read-token' } });
    expect(await runPawl(['submit', 'a.log', '--url', url], { cwd })).toMatchObject({ code: 0, stderr: '' });
  });

  it('says exactly what it sent of stdin or a named pipe that turns out malformed', async () => {
    const { url, cwd, stored } = await setUp();
    const piped = startPawl(['submit', '--url', url, '--format', 'json']);
    piped.child.stdin.write('[1,\n2,\n');
    await eventually(async () => expect(await stored()).toEqual(['1', '2']));
    piped.child.stdin.write('oops,');
    expect(await piped.finished).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^error: line 3: .*\nthe first 2 were sent, up to line 2,/),
    });

    execFileSync('mkfifo', [join(cwd, 'pipe')]);
    const [{ stderr }] = await Promise.all([
      runPawl(['submit', 'pipe', '--url', url], { cwd }),
      writeFile(join(cwd, 'pipe'), gzipSync(LINES.join('\n')).subarray(0, -8)),
    ]);
    const sent = Number(/cut short\nthe first (\d+) were sent/.exec(stderr)[1]);
    expect((await stored()).slice(2)).toEqual(LINES.slice(0, sent));
  });
});
