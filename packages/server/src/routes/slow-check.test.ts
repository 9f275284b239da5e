import { once } from 'node:events';
import { request } from 'node:http';
import { decodePlacement, FrameSplitter, PawlError, resultsOf, toFrames } from '@pawl/protocol';
import { onTestEnd } from '../../../../test/support/cleanup';
import { heldChecks } from '../../../../test/support/held-checks';
import { expectProblem, MAIN, startServedNode } from '../fixtures/served-node';

async function start() {
  const checks = heldChecks();
  const config = { chains: { main: { app: 'app.ts' } } };
  return { ...(await startServedNode({ config, startRunner: checks.startRunner })), checks };
}

test("a pipe's requests keep their order behind a slow check, while other callers go ahead", async () => {
  const { url, post, checks } = await start();
  const pipe = request(`${url}${MAIN}/txs/pipe`, { method: 'POST' });
  onTestEnd(() => pipe.destroy());
  const opened = once(pipe, 'response');
  pipe.end(toFrames(['slow', 'next'].map((body) => toFrames([Buffer.from(body)]).bytes)).bytes);
  const check = await checks.held('slow');
  expect((await post(`${MAIN}/txs`, 'other')).json).toMatchObject({ index: 0 });
  check.answer();
  const [response] = await opened;
  const answers = new FrameSplitter(1000).push(Buffer.concat(await response.toArray()));
  expect(answers.flatMap((answer) => resultsOf(decodePlacement(answer)))).toMatchObject([
    { index: 1 },
    { index: 2 },
  ]);
});

test('a check that cannot run gives its request a 503, and places none of it', async () => {
  const { bulk, checks } = await start();
  const failing = bulk(['a', 'slow']);
  (await checks.held('slow')).fail(new PawlError('unavailable', 'state cannot be read'));
  expectProblem(await failing, 503, 'unavailable', /state cannot be read/);
  expect((await bulk(['a'])).json.results).toMatchObject([{ index: 0, duplicate: false }]);
});
