import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { txId } from '@pawl/protocol';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { runPawl, startPawl, startServer } from '../../../../test/support/process';

describe('pawl submit', () => {
  it('takes no line for a repeat because a mempool has put it before another', async () => {
    const cwd = scratchDirectory();
    writeFileSync(
      join(cwd, 'app.js'),
      `export default { name: 'a', version: '1', check: (tx) => tx.json(), execute() {} };`,
    );
    writeFileSync(join(cwd, 'pawl.yaml'), 'chains: { main: { app: app.js, mempool: {} } }');
    const { url } = await startServer({ args: ['--config', join(cwd, 'pawl.yaml')] });
    const input = '{"priority":1}\n{"priority":2}\n';
    expect(await runPawl(['submit', '--url', url], { input })).toMatchObject({ code: 0, stderr: '' });
  });

  it('sends a file in order, and the same file with CRLF and a BOM is all duplicates', async () => {
    const [{ url }, cwd] = [await startServer(), scratchDirectory()];
    const lines = Array.from({ length: 12_000 }, (_, i) => `{"é":${i}}`.padEnd(60));
    writeFileSync(join(cwd, 'txs.jsonl'), lines.join('\n'));
    expect(await runPawl(['submit', 'txs.jsonl', '--url', url, '--wait', 'batched'], { cwd })).toEqual({
      code: 0,
      stdout: `12000 new, 0 duplicate, 0 refused; the last is index 11999, id ${txId(lines.at(-1))}\n`,
      stderr: '',
    });
    const chain = connect({ url });
    expect(await chain.batch('latest')).toMatchObject({ end: 12_000 });
    const sequenced = [];
    for await (const tx of chain.follow({ to: 12_000 })) sequenced.push(tx.text());
    expect(sequenced).toEqual(lines);

    const again = await runPawl(['submit', '--json', '--url', url], {
      input: `\ufeff${lines.join('\r\n')}\r\n\r\n`,
    });
    expect(JSON.parse(again.stdout)).toMatchObject({ new: 0, duplicate: 12_000, refused: 0 });
  });

  it('names the lines that are refused, sends the rest and exits 1; --raw changes no byte', async () => {
    const { url } = await startServer();
    const input = ['a', '', 'x'.repeat(200_000), 'y'.repeat(3_000_000), 'b'].join('\n');
    const { code, stdout, stderr } = await runPawl(['submit', '--url', url], { input });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/^2 new, 0 duplicate, 2 refused/)]);
    expect(stderr).toMatch(/^line 3: .*too_large.*\nline 4: .*too_large.*\n$/);

    const raw = Buffer.from('efbbbf0d0a00ff0a', 'hex');
    const sent = await runPawl(['submit', '--raw', '--json', '--url', url], { input: raw });
    expect(JSON.parse(sent.stdout).last).toEqual({ index: 2, id: txId(raw) });
    expect((await runPawl(['submit', '--raw', '--url', url], { input: '' })).code).toBe(1);
  });

  it('sends lines as they come, and rides out a crash of the node', async () => {
    const server = await startServer();
    const submit = startPawl(['submit', '--url', server.url]);
    submit.child.stdin.write('a\n');
    await eventually(async () => expect((await connect({ url: server.url }).info()).size).toBe(1));
    await server.kill();
    submit.child.stdin.end('b\n');
    await eventually(() => expect(submit.stderr()).toContain('trying again'));
    await startServer({ data: server.data, port: server.port });
    expect(await submit.finished).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^2 new.*index 1,/),
    });
  });

  it('says what is wrong with the token, the chain or the node, though its input is still open', async () => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, 'pawl.yaml'), 'chains: { main: { submitTokenEnv: TOKEN } }');
    const token = 'a-long-enough-secret-token';
    const server = await startServer({ cwd, env: { TOKEN: token } });
    const args = ['submit', '--url', server.url];
    const failure = (...more) => {
      const { child, finished } = startPawl([...args, ...more]);
      child.stdin.write('a\n');
      return finished.then(({ code, stderr }) => `${code} ${stderr}`);
    };
    expect(await failure()).toMatch(/^1 error: .*unauthorized.*\nSet PAWL_TOKEN/);
    expect(await failure('--chain', 'other')).toMatch(/^1 error: .*unknown_chain/);
    expect((await runPawl(args, { input: 'a', env: { PAWL_TOKEN: token } })).code).toBe(0);
    await server.kill();
    expect(await failure()).toContain(`1 error: no answer from ${server.url}`);
  });
});
