import { createHash } from 'node:crypto';
import { depositFor, fundedTrader, NEVER_MS, sell, startExchange } from '../support/exchange';
import { expectUsable, link, main, open, panel, rowsOf, search, shows, visit } from '../support/inspector';

it('shows what waits in the mempool, among the timers and in the inbox, and for what', async () => {
  const node = await startExchange({
    chains: { main: { mempool: { holdMs: 60_000 } }, bank: { block: { timeMs: NEVER_MS } } },
  });
  const ada = await fundedTrader(node, 'ada');
  const [first, second] = [ada.sign(sell(5, 1)), ada.sign(sell(6, 1, Date.now() + NEVER_MS))];
  const id = createHash('sha256').update(second).digest('hex');
  const placed = node.chain().submit(second, { wait: 'executed' });
  const page = await open(`${node.link}#/mempool/main`);
  await shows(
    rowsOf(page, 'Held transactions'),
    new RegExp(`^${id.slice(0, 8)}\\S+ ${ada.owner} 1 nonce 0 \\d+ s 0 `),
  );
  expect(await (await fetch(`${node.link}api/mempool?chain=main`)).text()).not.toMatch(/sell|c2VsbC|body/);
  await expectUsable(page);
  await visit(page, 'node');
  await search(page, id);
  await shows(rowsOf(page, 'Held transactions'), 'nonce 0');
  await node.chain().submit(first);
  const { index } = await placed;
  await link(page, 'has been sequenced').click();
  await shows(page.locator('h1'), `transaction ${index}`);
  await visit(page, 'mempool/bank');
  await shows(main(page), 'No mempool runs here');

  await visit(page, 'timers/main');
  await shows(
    rowsOf(page, 'Timers that are set'),
    new RegExp(`^${ada.owner}/1 \\S+ \\S+ in (59|60) min ${index} null$`),
  );
  await node.chain().admin.pause();
  await shows(page.getByRole('alert'), 'Timers wait The chain is paused.');
  await expectUsable(page);

  const { block } = await node.chain('bank').submit(depositFor(ada, 'base', 7), { wait: 'executed' });
  await link(page, 'Inbox').click();
  await shows(panel(page, 'From bank'), `log 0 in block ${block} of bank deposit its block to be sealed`);
  await node.chain('bank').admin.flush();
  await shows(main(page), /Deliveries wait The chain is paused\. .* deposit deliveries to go on/);
  await expectUsable(page);
  await node.chain().admin.resume();
  await shows(panel(page, 'From bank'), `before log 1 of block ${block} No log waits.`);
  await link(page, 'Past deliveries').click();
  await link(rowsOf(page, 'Writes').first(), /^transaction/).click();
  await shows(panel(page, 'Receipt'), `log 0 in block ${block} of bank`);
});
