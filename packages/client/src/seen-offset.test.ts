import { connect } from './connect';
import { FakeNode, refuse } from './fixtures/fake-node';
import { History } from './fixtures/history';

const askedOf = (node: FakeNode) =>
  node.seen.map(({ request }) => new URL(request.url ?? '', node.url).searchParams.get('minOffset'));

it('asks every read for the highest offset that any answer has named', async () => {
  const node = await FakeNode.start(History.of(['a']));
  const offsets = [7, 5, 9];
  node.intercept = (_, response) => (response.setHeader('pawl-offset', offsets.shift() ?? 0), false);
  const chain = connect({ url: node.url });
  await chain.submit('b');
  for (let i = 0; i < 3; i++) await chain.info();
  expect(askedOf(node)).toEqual([null, '7', '7', '9']);
});

it('asks the same URL for the latest after a stream, if a load balancer may be behind it', async () => {
  const node = await FakeNode.start(History.of(['a']));
  node.intercept = (_, response) => (response.setHeader('pawl-balanced', 'true'), false);
  const chain = connect({ url: node.url });
  await chain.info();
  for await (const tx of chain.follow({ to: 1 })) expect(tx.index).toBe(0);
  await chain.info();
  expect([askedOf(node)[0], askedOf(node).at(-1)]).toEqual([null, 'latest']);
});

it('asks another node for the latest, once a stream may have shown more than any header', async () => {
  const history = History.of(['a']);
  const [first, second] = [await FakeNode.start(history), await FakeNode.start(history)];
  const chain = connect({ url: [first.url, second.url] });
  for await (const tx of chain.follow({ to: 1 })) expect(tx.index).toBe(0);
  first.intercept = (_, response) => refuse(response, 'unavailable');
  await chain.info();
  expect(new Set(askedOf(first))).toEqual(new Set([null]));
  expect(askedOf(second)).toEqual(['latest']);
});
