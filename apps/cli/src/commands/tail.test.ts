import { connect } from '@pawl/client';
import { signerFromSeed, verifierKeyOf } from '@pawl/protocol';
import { eventually } from '../../../../test/support/eventually';
import { runPawl, startPawl, startServer } from '../../../../test/support/process';

describe('pawl tail', () => {
  it('prints each transaction on one harmless line, or exactly as JSON, and only under the right key', async () => {
    const { url } = await startServer();
    const chain = connect({ url });
    await chain.submitMany(['héllo', '\x1b[2J\nwiped', Uint8Array.of(0xff)]);
    const { verifierKey, origin } = await chain.info();
    const tail = (...args) => runPawl(['tail', '--url', url, '--until-idle', ...args]);

    expect(await tail()).toEqual({
      code: 0,
      stdout: '0\théllo\n1\t\\u001b[2J\\nwiped\n2\tbase64:/w==\n',
      stderr: expect.stringContaining(`--key ${verifierKey}`),
    });
    const { stdout } = await tail('--from', '1', '--json', '--key', verifierKey);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual((await chain.txs({ from: 1 })).txs);
    const wrongKey = verifierKeyOf(origin, signerFromSeed(new Uint8Array(32)).publicKey);
    expect(await tail('--key', wrongKey)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('is not signed by'),
    });
  });

  it('follows from now, and ends quietly when its reader leaves', async () => {
    const { url } = await startServer();
    const chain = connect({ url });
    await chain.submit('old');
    const tail = startPawl(['tail', '--url', url, '--from', 'now']);
    await eventually(() => expect(tail.stderr()).toContain('--key'));
    await chain.submit('new');
    await eventually(() => expect(tail.stdout()).toBe('1\tnew\n'));
    tail.child.stdout.destroy();
    await chain.submit('unread');
    expect(await tail.finished).toMatchObject({ code: 0, stderr: expect.not.stringContaining('error') });
  });
});
