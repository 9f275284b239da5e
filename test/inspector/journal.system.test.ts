import { eventually } from '../support/eventually';
import { fundedTrader, sell, startExchange } from '../support/exchange';
import { button, expectUsable, labelled, link, open, panel, rowsOf, shows } from '../support/inspector';
import { runPawl } from '../support/process';

it('travels to any offset, archived or not, and agrees with pawl replay', async () => {
  const archive = { keepBytes: 65_536, segmentBytes: 65_536 };
  const node = await startExchange({
    chains: { plain: { archive, block: { timeMs: 20 }, settlement: { finalizeAfterMs: 0 } } },
  });
  const chain = node.chain('plain');
  for (let i = 0; i < 60; i++) await chain.submit(`body ${i} `.padEnd(5000, '.'));
  await chain.admin.flush();
  await eventually(async () => expect((await chain.info()).archivedTo).toBeGreaterThan(10));
  const page = await open(`${node.link}#/journal?chain=plain`);
  const rows = rowsOf(page, 'Events');

  await labelled(page, 'Filter by type').selectOption('TxsSequenced');
  await shows(rows, /^[\d,]+ \S+ plain TxsSequenced tx 59 .* tx 10 [\d.]+ KiB$/);
  await link(page, 'Older').click();
  await shows(rows, /^\d+ \S+ plain TxsSequenced tx 9 .* tx 0 [\d.]+ KiB$/);
  await page.keyboard.press('j');
  await shows(panel(page, 'Event'), /size 8 9 .* tx 8 body 8 \.\.\./);
  await expectUsable(page);
  const offset = Number(await labelled(page, 'Offset').inputValue());

  const shared = await open(page.url());
  const states = panel(shared, "Every actor's state");
  await shows(states, /plain\/sequencer .{0,20}size: 9,/);
  await shared.keyboard.press('ArrowLeft');
  await shows(states, new RegExp(`after offset ${offset - 1} .*plain/sequencer .{0,20}size: 8,`));
  await labelled(shared, 'Offset').fill('1');
  await shows(panel(shared, 'Event'), '1 ChainCreated');
  await labelled(shared, 'Go to offset').fill(String(offset));
  await shared.keyboard.press('Enter');
  await shows(panel(shared, 'Event'), `${offset} TxsSequenced`);
  await button(shared, 'Live').click();
  await chain.submit('one more');
  await shows(states, /plain\/sequencer .{0,20}size: 61,/);

  const moment = await (await fetch(`${node.link}api/moment?offset=${offset}`)).json();
  await Promise.all([page.close(), shared.close()]);
  await node.kill('SIGTERM');
  const replayed = JSON.parse(
    (await runPawl(['replay', '--data', node.data, '--until', String(offset), '--json'])).stdout,
  );
  expect(replayed.actors['plain/sequencer']).toMatchObject({ size: 9 });
  expect(moment.states).toMatchObject(replayed.actors);
});

it('keeps the offset when a filter is set, and goes Back to each place where the reader stopped', async () => {
  const node = await startExchange();
  const trader = await fundedTrader(node, 'ada');
  for (let i = 0; i < 10; i++) await node.chain().submit(trader.sign(sell(5, 1)), { wait: 'executed' });
  const page = await open(`${node.link}#/journal`);
  const reads = (offset) => shows(panel(page, 'Event').locator('h2'), new RegExp(`^${offset} `));

  await labelled(page, 'Go to offset').fill('30');
  await page.keyboard.press('Enter');
  await reads(30);
  await labelled(page, 'Filter by type').selectOption('ChainCreated');
  await shows(rowsOf(page, 'Events'), /^(\d+ \S+ \w+ ChainCreated \S+ \d+ B ?){2}$/);
  expect(page.url()).toContain('at=30');
  await reads(30);
  await labelled(page, 'Filter by type').selectOption('');
  await labelled(page, 'Go to offset').blur();

  // The page's clock stands still, but for the reader's stops.
  const stop = () =>
    page.evaluate(() => {
      const now = performance.now() + 1000;
      performance.now = () => now;
    });
  await stop();
  for (let offset = 29; offset >= 25; offset--) {
    await page.keyboard.press('ArrowLeft');
    await reads(offset);
  }
  await stop();
  for (const offset of ['20', '15', '10']) await labelled(page, 'Offset').fill(offset);
  await reads(10);
  await stop();
  await page.keyboard.press('ArrowRight');
  await reads(11);
  for (const offset of [10, 25, 30]) {
    await page.goBack();
    await reads(offset);
  }

  // A browser refuses a page that rewrites its address at each step of a long slide.
  const writes = await page.evaluate(async () => {
    const [replaceState, calls] = [history.replaceState.bind(history), []];
    history.replaceState = (...args) => (calls.push(args), replaceState(...args));
    for (let step = 0; step < 20; step++) {
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowLeft', bubbles: true }));
      // React draws in a microtask, and no timer runs before the slide has ended.
      await Promise.resolve();
    }
    return calls.length;
  });
  expect(writes).toBe(0);
  await reads(10);
  await eventually(() => expect(page.url()).toContain('at=10'));
});
