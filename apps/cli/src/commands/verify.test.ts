import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { runPawl, startServer } from '../../../../test/support/process';

const APP = `export default { name: 'last', version: '1', execute(tx, ctx) { ctx.set('last', tx.text()); } };`;
const asWindowsSavesIt = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

describe('pawl verify', () => {
  it('audits a chain with its receipts, and checks one proof with no node', async () => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, 'app.js'), APP);
    const server = await startServer({ cwd, args: ['--app', 'app.js'] });
    const chain = connect({ url: server.url });
    const [, { id }] = await chain.submitMany(['a', 'b', 'c'], { wait: 'sealed' });
    await chain.submit('c', { wait: 'batched' });
    const { verifierKey, chainHash } = await chain.info();
    const verify = (...args) => runPawl(['verify', '--key', verifierKey, ...args], { cwd });

    const { root } = await chain.batch('latest');
    const report = JSON.parse((await verify('--url', server.url, '--json')).stdout);
    expect(report).toMatchObject({ ok: true, size: 3, receipts: 3, root, chainHash, problems: [] });

    writeFileSync(join(cwd, 'proof'), asWindowsSavesIt((await chain.proof(id)).text));
    await server.kill();
    writeFileSync(join(cwd, 'body'), 'b');
    expect(await verify('--proof', 'proof', '--body', 'body')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('is transaction 1'),
    });
    writeFileSync(join(cwd, 'body'), 'b\n');
    expect(await verify('--proof', 'proof', '--body', 'body')).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('ends in a line end'),
    });
    expect((await verify('--proof', 'proof')).code).toBe(2);
  });

  it('catches a node that was rolled back and went another way, and keeps the saved checkpoint', async () => {
    const cwd = scratchDirectory();
    const genesis = await startServer();
    const { verifierKey } = await connect({ url: genesis.url }).info();
    await genesis.kill('SIGTERM');
    cpSync(genesis.data, join(cwd, 'copy'), { recursive: true });
    const [honest, fork] = await Promise.all([
      startServer({ data: genesis.data }),
      startServer({ data: join(cwd, 'copy') }),
    ]);
    const submit = ({ url }, bodies) => connect({ url }).submitMany(bodies, { wait: 'batched' });
    const verify = ({ url }, ...args) =>
      runPawl(['verify', '--key', verifierKey, '--url', url, '--save', 'seen', ...args], { cwd });

    await submit(honest, ['a', 'b']);
    expect((await verify(honest)).code).toBe(0);
    await submit(honest, ['c']);
    expect(await verify(honest, '--since', 'seen')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('extends size 2'),
    });
    const saved = readFileSync(join(cwd, 'seen'), 'utf8');
    expect(saved.split('\n')[1]).toBe('3');

    await submit(fork, ['b', 'a', 'c', 'd']);
    const { code, stdout } = await verify(fork, '--since', 'seen', '--json');
    expect([code, JSON.parse(stdout)]).toEqual([
      1,
      { ok: false, problems: [expect.stringContaining('does not extend')] },
    ]);
    expect(readFileSync(join(cwd, 'seen'), 'utf8')).toBe(saved);
    expect((await verify(honest, '--since', 'missing')).code).toBe(2);
  });
});
