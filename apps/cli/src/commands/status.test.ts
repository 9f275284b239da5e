import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { runPawl, startServer } from '../../../../test/support/process';

it('pawl status shows chains, keys and actors, all or those of one chain', async () => {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'pawl.yaml'), 'chains: { main: {}, side: {} }');
  const { url } = await startServer({ cwd });
  const chain = connect({ url, chain: 'side' });
  await chain.submitMany(['a', 'b']);

  const { code, stdout } = await runPawl(['status'], { env: { PAWL_URL: url } });
  expect(code).toBe(0);
  expect(stdout).toMatch(/^main +sequenced +0 /m);
  expect(stdout).toMatch(/^side +sequenced +2 /m);
  expect(stdout).toMatch(/^side +sequencer +\S+ +running/m);
  expect(stdout).toContain((await chain.info()).verifierKey);

  const report = JSON.parse((await runPawl(['status', '--url', url, '--chain', 'side', '--json'])).stdout);
  expect(report.chains).toMatchObject([{ name: 'side', size: 2, heads: { blocked: null } }]);
  expect(report.actors.map((actor) => actor.chain)).not.toContain('main');
  expect((await runPawl(['status', '--url', url, '--chain', 'other'])).code).toBe(1);
});

it('with many chains, each gets one line and trouble comes first', async () => {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'pawl.yaml'), 'chains: { a: {}, b: {}, c: {}, d: {}, e: {}, f: {} }');
  const env = { PAWL_ADMIN_TOKEN: 'the-admin-token' };
  const { url } = await startServer({ cwd, env });
  await connect({ url, chain: 'e', adminToken: env.PAWL_ADMIN_TOKEN }).admin.pause();
  const [brief, one, full] = await Promise.all(
    [[], ['--chain', 'e'], ['--full']].map((flags) => runPawl(['status', '--url', url, ...flags])),
  );

  expect(brief.code).toBe(0);
  const lines = [...brief.stdout.matchAll(/^(\w) .* (\w+)$/gm)].map(([, name, state]) => `${name} ${state}`);
  expect(lines).toEqual(['e paused', 'a ok', 'b ok', 'c ok', 'd ok', 'f ok']);
  expect(brief.stdout).toContain('6 chains are visible, 1 in trouble.');
  expect(one.stdout.match(/^\w(?= +sequencer )/gm)).toEqual(['e']);
  expect(full.stdout.match(/^\w(?= +sequencer )/gm)).toHaveLength(6);
});
