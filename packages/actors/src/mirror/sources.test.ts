import { Sources } from './sources';

test('a correct answer that took seconds shows as trouble until a quick one follows', async () => {
  let now = 0;
  const sources = new Sources([{ url: 'http://source.test' }], null, { monotonic: () => now });
  const [source] = sources.all;
  const troubleAfter = async (ms) => (
    await sources.ask(source, 'txs', async () => (now += ms)),
    source.trouble
  );

  expect(await troubleAfter(2000)).toBeNull();
  expect(await troubleAfter(7000)).toBe('it took 7 s to answer');
  expect(await troubleAfter(10)).toBeNull();
});
