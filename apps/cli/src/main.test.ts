import manifest from '../../../package.json';
import { runPawl } from '../../../test/support/process';

describe('pawl', () => {
  it('prints its help and version on stdout', async () => {
    expect(await runPawl(['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('verify') });
    expect(await runPawl(['--version'])).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
  });

  it.each([
    [[], 'Usage: pawl'],
    [['sumbit'], 'Did you mean submit?'],
    [['serve', '--port', '70000'], 'from 0 to 65535'],
    [['serve', '--port', '0', '--host', ''], 'must not be empty'],
    [['submit', '--wait', 'final'], 'Allowed choices'],
    [['submit', 'missing.txt'], 'cannot read missing.txt'],
    [['submit', '.'], 'it is a directory'],
    [['tail', '--from', '1.5'], 'whole number'],
    [['tail', '--key', 'nonsense'], 'a verifier key has the form'],
    [['status', '--url', 'localhost'], 'looks like http://'],
    [['verify'], '--key'],
    [['export', 'out', '--to', '2026-03-01T09:30'], 'has no time zone'],
    [['export', 'out', '--from', '2026-04', '--to', '2026-03'], 'after its end'],
    [['deploy'], '--owner'],
    [['prove', 'balance', 'a'], 'Allowed choices'],
    [['prove', 'receipt', '7'], '64 lowercase hex digits'],
  ])('exits 2 and names the mistake in %j', async (args, cause) => {
    // An invalid URL, so that a guard that fails cannot reach whatever listens on the default port.
    const result = await runPawl(args, { env: { PAWL_URL: 'none' } });
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
  });
});
