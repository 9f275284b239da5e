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
