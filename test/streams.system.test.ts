import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { createGzip } from 'node:zlib';
import { connect } from 'pawl/client';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startPawl, startServer } from './support/process';

test('followers of a restored node hear that it is behind, and fail as soon as it signs another history', async () => {
  const cwd = scratchDirectory();
  const { url, port, data, kill } = await startServer();
  const writer = connect({ url });
  async function add(...bodies) {
    await writer.submitMany(bodies, { wait: 'sealed' });
    await writer.submitMany(bodies, { wait: 'batched' });
  }
  await add('0', '1');
  expect((await runPawl(['backup', 'two', '--url', url, '--data', data], { cwd })).code).toBe(0);
  await add('2', '3', '4', '5');
  await add('6', '7', '8', '9');

  const abort = new AbortController();
  onTestEnd(() => abort.abort());
  const followers = ['follow', 'followBlocks'].map((method) => {
    const follower = { size: 0, retries: [], failure: undefined };
    const chain = connect({ url, onRetry: ({ detail }) => follower.retries.push(detail) });
    void (async () => {
      for await (const item of chain[method]({ signal: abort.signal }))
        follower.size = item.end ?? item.index + 1;
    })().catch((error) => (follower.failure = error));
    return follower;
  });
  const tail = startPawl(['tail', '--url', url]);
  await eventually(() => expect(followers).toMatchObject([{ size: 10 }, { size: 10 }]));
  await eventually(() => expect(tail.stdout()).toContain('9\t9'));

  await kill();
  const restored = join(cwd, 'restored');
  expect((await runPawl(['restore', 'two', '--data', restored], { cwd })).code).toBe(0);
  copyFileSync(join(data, 'key.pem'), join(restored, 'key.pem'));
  await startServer({ data: restored, port, args: ['--accept-fork'] });
  for (const { retries } of followers) await eventually(() => expect(retries.at(-1)).toContain('is behind'));
  await eventually(() => expect(tail.stderr()).toContain('is behind'));
  expect(followers).toMatchObject([{ failure: undefined }, { failure: undefined }]);

  await add('another 2');
  for (const follower of followers)
    await eventually(() =>
      expect(follower).toMatchObject({ size: 10, failure: { code: 'verification_failed' } }),
    );
  expect(await tail.finished).toMatchObject({ code: 1, stderr: expect.stringContaining('two histories') });
});

test.each(['txs?from=0', 'blocks?from=0', 'heads'])(
  'the stream %s passes a compressing proxy',
  async (stream) => {
    const { url } = await startServer();
    const proxy = createServer((request, response) =>
      get(url + request.url, (answer) => {
        answer.on('error', () => response.destroy());
        if (/\bno-transform\b/.test(answer.headers['cache-control']))
          return answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        response.writeHead(answer.statusCode, { ...answer.headers, 'content-encoding': 'gzip' });
        answer.pipe(createGzip()).pipe(response);
      }),
    );
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestEnd(() => (proxy.close(), proxy.closeAllConnections()));

    const answer = await fetch(`http://127.0.0.1:${proxy.address().port}/v1/chains/main/stream/${stream}`, {
      signal: AbortSignal.timeout(20_000),
    });
    const reader = answer.body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toMatch(/^event: /);
    expect(answer.headers.get('cache-control')).toContain('no-store');
    await reader.cancel();
  },
);
