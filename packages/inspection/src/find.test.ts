import { onTestEnd } from '../../../test/support/cleanup';
import { STEP } from './find';
import { BY_HAND, startInspected, WRITER } from './fixtures/inspected';

async function start() {
  const started = await startInspected(WRITER, { other: BY_HAND });
  for (let block = 1; block <= 5; block++) {
    await started.write([[[`order/${block}`, 1]]]);
    await started.node.chain('main').flush();
  }
  const find = async (text, chain = 'main') =>
    (await started.inspection.find({ chain, text })).hits.map((hit) => Object.values(hit).join(' '));
  return { ...started, find };
}

it('finds numbers on the chain in view, and ids, keys and names anywhere', async () => {
  const { find, write } = await start();
  const [{ id }] = await write([[]]);
  expect(await find(' #3 ')).toEqual(['transaction main 3', 'block main 3', 'batch main 3', 'event 3']);
  expect(await find('6')).toEqual(['block main 6', 'event 6']);
  expect(await find('0', 'other')).toEqual(['block other 0', 'batch other 0']);
  expect(await find('tx 3', 'other')).toEqual(['transaction main 3']);
  expect(await find('Block 3')).toEqual(['block main 3']);
  expect(await find(`0x${id.toUpperCase()}`, 'other')).toEqual(['transaction main 5']);
  expect(await find('order/2', 'other')).toEqual(['key main order/2']);
  expect(await find('ord')).toEqual(['prefix main ord']);
  expect([await find('other'), await find('main/ingest')]).toEqual([['chain other'], ['actor main/ingest']]);
  for (const text of ['1,000', 'nothing', 'constructor 3', 'f'.repeat(64)])
    expect(await find(text)).toEqual([]);
});

it('finds every block and batch by its hash, a bounded step at a time', async () => {
  const { inspection, node } = await start();
  const { headers } = STEP;
  STEP.headers = 4;
  onTestEnd(() => (STEP.headers = headers));
  async function search(text) {
    for (let [cursor, steps] = [{}, 1]; ; steps++) {
      const { hits, next } = await inspection.find({ chain: 'other', text, ...cursor });
      if (!next) return { hits, steps };
      cursor = next;
    }
  }
  for (const kind of ['block', 'batch'])
    for (let number = 0; number <= 5; number++)
      expect((await search((await node.chain('main')[kind](number)).hash)).hits).toEqual([
        { kind, chain: 'main', number },
      ]);
  expect(await search('f'.repeat(64))).toEqual({ hits: [], steps: 4 });
});
