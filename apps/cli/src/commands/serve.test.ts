import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { runPawl, startPawl, startServer } from '../../../../test/support/process';

describe('pawl serve', () => {
  it('finds pawl.yaml, keeps its data in .pawl, and prints only its URL on stdout', async () => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, 'pawl.yaml'), 'chains: { orders: {} }');
    const server = startPawl(['serve', '--port', '0'], { cwd });
    await eventually(() =>
      expect(server.stdout()).toMatch(/^pawl listening on http:\/\/127\.0\.0\.1:\d+\n$/),
    );
    const url = server.stdout().trim().split(' ').at(-1);
    expect(await connect({ url, chain: 'orders' }).submit('a')).toMatchObject({ index: 0 });
    expect(await server.kill('SIGINT')).toMatchObject({ code: 0, stdout: `pawl listening on ${url}\n` });
    expect(existsSync(join(cwd, '.pawl'))).toBe(true);
  });

  it('batches what it took before it exits on SIGTERM, and a follower carries on after the restart', async () => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, 'pawl.yaml'), 'chains: { main: { batch: { maxDelayMs: 600000 } } }');
    const server = await startServer({ cwd });
    const chain = connect({ url: server.url });
    await chain.submit('a');
    const txs = chain.follow({ to: 1 });
    const first = txs.next();
    expect((await server.kill('SIGTERM')).code).toBe(0);
    await startServer({ cwd, data: server.data, port: server.port });
    expect(await chain.batch('latest')).toMatchObject({ end: 1 });
    expect((await first).value.text()).toBe('a');
    await txs.return();
  });

  it('exits 2 on a port or a directory that is in use', async () => {
    const { port, data } = await startServer();
    for (const args of [
      ['--port', String(port)],
      ['--port', '0', '--data', data],
    ])
      expect(await runPawl(['serve', ...args])).toEqual({
        code: 2,
        stdout: '',
        stderr: expect.stringContaining('in use'),
      });
  });

  it('exits 2 on a bad config, and creates nothing', async () => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, 'typo.yaml'), 'chains: { main: { batch: { maxTx: 1 } } }');
    const { code, stderr } = await runPawl(['serve', '--port', '0', '--config', 'typo.yaml'], { cwd });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/chains\.main\.batch\.maxTx .*maxTxs/)]);
    expect(readdirSync(cwd)).toEqual(['typo.yaml']);
  });
});
