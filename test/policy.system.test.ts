// The client and the commands under a policy, against an operator and witnesses that are real processes.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startPawl, startServer } from './support/process';

jest.setTimeout(180_000);

const APP = `export default { name: 'last', version: '1', execute: (tx, ctx) => (ctx.set('last', tx.text()), tx.index) };`;
const QUICK = { batch: { maxDelayMs: 0 }, block: { timeMs: 0 }, settlement: { finalizeAfterMs: 0 } };

/** The operator finalizes by its own clock, so only the policy makes a client wait for the two witnesses. */
async function setUp() {
  const cwd = scratchDirectory();
  const write = (name, contents) => writeFileSync(join(cwd, name), contents);
  const pawl = (...args) => runPawl(args, { cwd });
  async function configure(name, config) {
    write(`${name}.yaml`, JSON.stringify(config));
    const args = ['--config', `${name}.yaml`];
    const keys = JSON.parse((await pawl('key', '--json', '--data', name, ...args)).stdout);
    return { keys, start: () => startServer({ cwd, data: name, args }) };
  }

  write('app.js', APP);
  const witnesses = { policy: 'policy.txt' };
  const operator = await configure('operator', {
    origin: 'example.com',
    chains: {
      main: { ...QUICK, witnesses, app: 'app.js', stateRoots: { everyMs: 0 } },
      bare: { ...QUICK, witnesses },
    },
  });
  const logs = operator.keys.chains;
  const started = await Promise.all(
    ['ana', 'ben'].map(async (name) => {
      const { keys, start } = await configure(name, { witness: { name, logs: Object.values(logs) } });
      const server = await start();
      return { server, line: `witness ${name} ${keys.witness.verifierKey} ${server.url}/witness\n` };
    }),
  );
  const quorum = `${started.map(({ line }) => line).join('')}group both all ana ben\nquorum both\n`;
  write('policy.txt', quorum);
  const { url } = await operator.start();
  return { cwd, write, pawl, url, logs, quorum, ben: started[1].server };
}

test('the client and the commands accept only what real witnesses have cosigned', async () => {
  const { cwd, write, pawl, url, logs, quorum, ben } = await setUp();
  const policy = `log ${logs.main}\n${quorum}`;
  const chain = connect({ url, policy });

  // More than two tiles, so that the checks begin and end within one.
  const bodies = Array.from({ length: 600 }, (_, n) => `tx ${n}`);
  const results = await chain.submitMany(bodies, { wait: 'finalized' });
  expect(results).toMatchObject(bodies.map((_, output) => ({ status: 'finalized', receipt: { output } })));
  const followed = [];
  for await (const tx of chain.follow({ from: 257, to: 599 })) followed.push(tx.text());
  expect(followed).toEqual(bodies.slice(257, 599));
  const bare = connect({ url, chain: 'bare', policy: quorum, verifierKey: logs.bare });
  expect(await bare.submit('no app', { wait: 'finalized' })).toMatchObject({
    status: 'finalized',
    receipt: null,
  });

  // With one witness frozen, the node goes on, and calls its own blocks finalized.
  ben.child.kill('SIGSTOP');
  const late = await connect({ url }).submit('late', { wait: 'finalized' });
  expect((await chain.submit('late', { wait: 'finalized', timeoutMs: 300 })).status).toBe('sealed');
  await expect(chain.proof(late.id)).rejects.toMatchObject({ code: 'not_yet' });
  write('saved.txt', `\uFEFF${policy.replaceAll('\n', '\r\n').trimEnd()}`);
  const flags = ['--url', url, '--policy', 'saved.txt'];
  expect(JSON.parse((await pawl('verify', ...flags, '--json')).stdout)).toMatchObject({
    ok: true,
    size: 600,
    witnesses: ['ana', 'ben'],
  });
  const tail = startPawl(['tail', ...flags, '--from', '599', '--until-idle'], { cwd });
  const proving = Object.entries({ state: 'last', receipt: late.id, tx: late.id }).map(([kind, subject]) =>
    pawl('prove', kind, subject, '--out', kind, ...flags),
  );
  const exporting = pawl('export', 'export', '--from', '257', ...flags);
  await eventually(
    () => expect(tail.stderr()).toContain('no witnessed checkpoint covers transaction 600'),
    60_000,
  );
  expect(tail.stdout()).toBe('599\ttx 599\n');

  ben.child.kill('SIGCONT');
  expect(await tail.finished).toMatchObject({ code: 0, stdout: '599\ttx 599\n600\tlate\n' });
  expect(await Promise.all(proving)).toMatchObject([{ code: 0 }, { code: 0 }, { code: 0 }]);
  expect((await chain.tx(late.id, { wait: 'finalized' })).status).toBe('finalized');

  write('body', 'late');
  const verify = (...args) => pawl('verify', '--policy', 'saved.txt', '--proof', ...args);
  for (const args of [['state'], ['receipt'], ['tx', '--body', 'body']])
    expect(await verify(...args)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^witnesses +ana, ben$/m),
    });
  expect(await exporting).toMatchObject({ code: 0 });
  expect((await pawl('verify', '--policy', 'saved.txt', '--bundle', 'export')).stdout).toMatch(
    /indexes 257 to 600$.*^witnesses +ana, ben$/ms,
  );
  write('stripped', readFileSync(join(cwd, 'tx'), 'utf8').replace(/^— ben .*\n/m, ''));
  write('bad.txt', `\n\n${quorum.replace('all', '3')}`);
  const failure = (code, text) => ({ code, stdout: '', stderr: expect.stringContaining(text) });
  expect(
    await Promise.all([
      verify('stripped', '--body', 'body'),
      verify('state', '--chain', 'bare'),
      pawl('verify', '--policy', 'policy.txt', '--proof', 'state'),
      pawl('verify', '--policy', 'bad.txt', '--key', logs.main),
    ]),
  ).toMatchObject([
    failure(1, 'only ana cosigned the checkpoint, and the policy needs 2 of (ana, ben)'),
    failure(2, 'no log for the chain bare'),
    failure(2, "give the chain's key with --key"),
    failure(2, 'bad.txt: line 5 of the policy'),
  ]);
});
