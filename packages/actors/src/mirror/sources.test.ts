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

test('a source that hangs takes a small share of the time, and is still tried again', async () => {
  let [now, wastedMs] = [0, 0];
  const ports = { monotonic: () => now, convicts: () => false, onTrouble() {} };
  const sources = new Sources([{ url: 'hangs' }, { url: 'answers' }], null, ports);
  async function fetch({ url }) {
    now += url === 'hangs' ? 60_000 : 500;
    if (url === 'answers') return;
    wastedMs += 60_000;
    throw new Error('it took too long');
  }
  while (now < 10 * 3_600_000) await sources.use('blocks', () => true, fetch);
  expect(wastedMs / now).toBeLessThan(0.02);
  expect(wastedMs).toBeGreaterThan(60_000);
});
