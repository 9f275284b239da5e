import { connect } from '@pawl/client';
import { eventually } from '../../../../test/support/eventually';
import { keyOfChain, startLiar, startMirror, startServed } from '../../../../test/support/mirrors';

test('followers wait on a mirror that has copied nothing yet', async () => {
  const operator = await startServed();
  const { id } = await connect({ url: operator.url }).submit('a');
  let isWithheld = true;
  const mirror = await startMirror(await startLiar(operator.url, () => (isWithheld ? '' : undefined)));
  const refusals = new Set();
  function onRetry({ detail }) {
    isWithheld = refusals.add(detail).size < 2;
  }
  const chain = connect({ url: mirror.url, verifierKey: keyOfChain(), onRetry });
  const firsts = await Promise.all([chain.follow({ to: 1 }).next(), chain.followBlocks({ to: 1 }).next()]);
  expect(firsts).toMatchObject([{ value: { id } }, { value: { number: 0 } }]);
});

test('the block log grows on a mirror that is always a few blocks behind', async () => {
  const operator = await startServed({
    config: { chains: { main: { block: { maxTxs: 1 }, batch: { maxDelayMs: 0 } } } },
  });
  const chain = connect({ url: operator.url });
  async function sealTo(number) {
    for (let next = operator.node.chain('main').lastSealed() + 1; next <= number; next++)
      await chain.submit(`tx ${next}`);
    await eventually(async () => expect((await chain.blockLog.checkpoint()).size).toBe(number + 1));
  }
  await sealTo(2);

  // The source shows the newest checkpoint, and an older block as its latest.
  let latest = JSON.stringify(await chain.block(1));
  let checkpointsSent = 0;
  const source = await startLiar(operator.url, (path, body) => {
    if (path.startsWith('/block-log/checkpoint') && body.includes('\n5\n')) checkpointsSent++;
    if (path.startsWith('/blocks/latest')) return latest;
    if (!path.startsWith('/blocks?')) return;
    const page = JSON.parse(body);
    const blocks = page.blocks.filter(({ number }) => number <= JSON.parse(latest).number);
    return JSON.stringify({ ...page, blocks });
  });
  const mirror = await startMirror(source);
  await eventually(() => expect(mirror.node.chain('main').lastSealed()).toBe(1));
  await sealTo(4);
  await eventually(() => expect(checkpointsSent).toBeGreaterThan(1));
  latest = JSON.stringify(await chain.block(2));
  await eventually(async () =>
    expect((await connect({ url: mirror.url }).blockLog.checkpoint()).size).toBe(3),
  );
});
