import { createHash } from 'node:crypto';
import { EMITTER_CODE, startAnvil } from '../support/anvil';
import { word } from '../support/fake-evm';
import { depositFor, fundedTrader, NEVER_MS, sell, startExchange } from '../support/exchange';
import {
  expectUsable,
  labelled,
  link,
  main,
  open,
  panel,
  rowsOf,
  search,
  shows,
  visit,
} from '../support/inspector';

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
  const { held } = await (await fetch(`${node.link}api/mempool?chain=main`)).json();
  expect(Object.keys(held[0]).join(' ')).toBe('id bytes sender nonce awaitedNonce priority dropsInMs');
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
  await shows(panel(page, 'From bank'), `All before log 1 in block ${block} are delivered. No log waits.`);
  await link(page, 'Past deliveries').click();
  await link(rowsOf(page, 'Writes').first(), /^transaction/).click();
  await shows(panel(page, 'Receipt'), `log 0 in block ${block} of bank`);
});

it("follows an EVM chain's log into the app, and says when that chain cannot be read", async () => {
  const anvil = await startAnvil();
  const emitter = `0x${'e1'.repeat(20)}`;
  await anvil.rpc('anvil_setCode', emitter, EMITTER_CODE);
  const follow = { l1: { rpc: anvil.url, chainId: anvil.chainId, startBlock: 0, pollMs: 20 } };
  const node = await startExchange({
    follow,
    chains: { main: { inbox: [{ chain: 'l1', address: emitter }] } },
  });
  await anvil.send(emitter, word(7) + 'ab'.repeat(32));
  await anvil.mine();
  const page = await open(`${node.link}#/inbox/main`);
  await shows(panel(page, 'From l1'), /log 0 in block 1 of l1 0x0+7 its block to be cross-finalized/);
  await link(panel(page, 'From l1'), 'block 1').click();
  await shows(rowsOf(page, 'Logs'), `0 ${emitter} ${word(7)} 0x${'ab'.repeat(32)}`);
  await expectUsable(page);

  await anvil.mine(5);
  await page.goBack();
  await shows(panel(page, 'From l1'), 'All before log 1 in block 1 are delivered.');
  await anvil.stop();
  await shows(panel(page, 'From l1'), /l1\/chain-monitor has trouble \S/);
  await link(panel(page, 'From l1'), 'l1').click();
  await shows(main(page), /followed EVM chain .* l1\/chain-monitor has trouble .* cross-finalized \d/);
  expect(await link(labelled(page, 'Chains'), 'l1').locator('.dot').getAttribute('class')).toBe('dot warn');
  await expectUsable(page);
});
