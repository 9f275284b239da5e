import { eventually } from '../support/eventually';
import { buy, fundedTrader, NEVER_MS, sell, startExchange } from '../support/exchange';
import {
  button,
  copyOf,
  downloadOf,
  expectUsable,
  FAILED_REQUEST,
  labelled,
  link,
  main,
  open,
} from '../support/inspector';
import { panel, rowsOf, search, shows, visit } from '../support/inspector';

it('goes from a key to the transactions that changed it, and shows what each wrote', async () => {
  const node = await startExchange();
  const [ada, bo] = [await fundedTrader(node, 'ada'), await fundedTrader(node, 'bo')];
  const offers = await node.chain().submitMany(
    [5, 6, 7, 8].map((price) => ada.sign(sell(price, 10))),
    { wait: 'sealed' },
  );
  const trade = await node.chain().submit(bo.sign(buy(5, 4)), { wait: 'finalized' });
  const page = await open(node.link, FAILED_REQUEST);

  await page.keyboard.press('5');
  await shows(
    rowsOf(page, 'Keys'),
    /^"\\u0000pawl\/" Pawl's own.* account\/.* book\/ a folder .* supply\/base 2000000/,
  );
  await link(page, 'level/').click();
  await link(page, 'level/sell/').click();
  await shows(rowsOf(page, 'Keys'), /^level\/sell\/0000005 price: 5, size: 6 level\/sell\/0000006 /);
  await labelled(page, 'Prefix').fill('book/sell/0000005');
  await page.keyboard.press('Enter');
  await shows(rowsOf(page, 'Keys'), /^book\/sell\/0000005\/\d+ index: \d+, nonce: 0, .* size: 6$/);
  await panel(page, 'Keys').locator('summary').click();
  await shows(rowsOf(page, 'Keys'), `owner "${ada.owner}" price 5 side "sell"`);
  await expectUsable(page);

  await search(page, 'level/sell/0000005');
  await shows(panel(page, 'Value now'), /price 5 size 6$/);
  await shows(panel(page, 'Proof'), /value the same as now .* Verified in this browser/);
  const [offer] = offers;
  await shows(
    rowsOf(page, 'Writes'),
    new RegExp(
      `^${trade.block} \\S+ transaction ${trade.index} price: 5, size: 6 ${offer.block} \\S+ transaction ${offer.index} price: 5, size: 10$`,
    ),
  );
  await expectUsable(page);
  await link(panel(page, 'Writes'), String(trade.block)).click();
  await shows(panel(page, 'State diff'), 'level/sell/0000005 price: 5, size: 6');
  await page.goBack();

  await link(panel(page, 'Writes'), `transaction ${trade.index}`).click();
  const written = (key) => rowsOf(page, 'What it wrote').filter({ has: link(page, key) });
  await shows(
    written('level/sell/0000005'),
    `price: 5, size: 10 set by transaction ${offer.index} price: 5, size: 6 size 10 6`,
  );
  await shows(written(`account/${bo.owner}`), /base 1000000 1000004 nonce 0 1 quote 1000000 999980$/);
  await expectUsable(page);
  await link(written('level/sell/0000005'), `transaction ${offer.index}`).click();
  await shows(written('level/sell/0000005'), /0000005 absent price: 5, size: 10$/);

  // The value is live, and the list says when it has fallen behind.
  await link(page, 'level/sell/0000005').click();
  await shows(rowsOf(page, 'Writes'), 'size: 6');
  await node.chain().submit(bo.sign(buy(5, 6)), { wait: 'executed' });
  await shows(panel(page, 'Value now'), 'The key is absent');
  await button(page, 'Show newer writes').click();
  await shows(rowsOf(page, 'Writes').first(), /deleted$/);
  await search(page, 'level/sell/0000005');
  await link(page, 'look for its past writes').click();
  await shows(rowsOf(page, 'Writes').first(), /deleted$/);
});

it("pages through a busy key's blocks, and through all its writes in one of them", async () => {
  const node = await startExchange({ chains: { main: { block: { timeMs: NEVER_MS } } } });
  const ada = await fundedTrader(node, 'ada');
  await node.chain().admin.flush();
  const { number: first } = await node.chain().block('latest');
  for (let block = 0; block < 8; block++) {
    await node.chain().submitMany(Array.from({ length: 40 }, () => ada.sign(sell(5, 1))));
    await node.chain().admin.flush();
  }
  const page = await open(`${node.link}#/state/main?key=level/sell/0000005`);
  const blocks = rowsOf(page, 'Writes').locator('td:first-child');
  const fiveOfEach = (numbers) =>
    new RegExp(`^${numbers.flatMap((number) => Array(5).fill(first + number)).join(' ')}$`);
  await shows(blocks, fiveOfEach([8, 7, 6, 5, 4]));
  await link(page, 'Older').click();
  await shows(blocks, fiveOfEach([3, 2, 1]));
  await link(page, 'and earlier ones in this block').first().click();
  await shows(blocks, fiveOfEach([3, 3, 3, 3, 3]));
  await link(page, 'Older').click();
  await shows(blocks, fiveOfEach([3, 3, 2, 1]));

  // Back returns to the row that was chosen.
  await visit(page, 'state/main?prefix=book/&flat=true');
  const scrolled = () => page.evaluate(() => scrollY);
  const row = rowsOf(page, 'Keys').nth(45).getByRole('link');
  await row.scrollIntoViewIfNeeded();
  const place = await scrolled();
  expect(place).toBeGreaterThan(300);
  await row.click();
  await shows(panel(page, 'Value now'), 'owner');
  expect(await scrolled()).toBe(0);
  await page.goBack();
  await eventually(async () => expect(await scrolled()).toBe(place));
  await page.reload();
  await eventually(async () => expect(await scrolled()).toBe(place));
});

it("runs the app's queries, and finds things by number, hash, id and key", async () => {
  const node = await startExchange();
  const ada = await fundedTrader(node, 'ada');
  const { id, index } = await node.chain().submit(ada.sign(sell(5, 10)), { wait: 'finalized' });
  const page = await open(`${node.link}#/queries/main`, FAILED_REQUEST);
  await button(page, 'Run').click();
  await shows(panel(page, 'Result'), 'asks 0 price 5 size 10 bids []');
  await page.getByLabel('Name').selectOption('account');
  await page.getByLabel('Argument').fill(`{"owner": "${ada.owner}"}`);
  await button(page, 'Run').click();
  await shows(panel(await open(page.url()), 'Result'), 'base 999990 nonce 1 quote 1000000');
  await expectUsable(page);
  await page.getByLabel('Argument').fill('{owner}');
  await button(page, 'Run').click();
  await shows(panel(page, 'Result'), 'The query failed The argument is not JSON');
  await visit(page, 'queries/main?name=nope');
  await shows(panel(page, 'Result'), /The query failed .*nope/);
  await visit(page, 'queries/bank');
  await shows(main(page), 'The app has no queries');

  const heading = page.locator('h1');
  for (const [text, title] of [
    [(await node.chain().block(1)).hash, 'main / block 1'],
    [(await node.chain('bank').batch(1)).hash, 'bank / batch 1'],
    [` 0x${id} `, `main / transaction ${index}`],
    ['block 1', 'main / block 1'],
    ['account/', 'main / state'],
    ['"\\u0000pawl/inbox/bank"', 'main / \\u0000pawl/inbox/bank'],
    ['f'.repeat(64), 'Nothing matches'],
  ]) {
    await search(page, text);
    await shows(heading, title);
  }
  await search(page, '1');
  await shows(
    panel(page, 'Matches'),
    'Transaction 1 on main Block 1 on main Batch 1 on main Event at offset 1',
  );
  await expectUsable(page);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await shows(heading, 'main / block 1');
});

it('expands, copies and downloads a long value and a long body', async () => {
  const node = await startExchange({ chains: { echo: { app: 'echo.js' } } });
  const body = `${'long '.repeat(5000)}the end`;
  await node.chain('echo').submit(body, { wait: 'sealed' });
  const page = await open(`${node.link}#/chains/echo?tx=0`);
  const tx = panel(page, 'Transaction');
  await shows(tx, 'long The first 16.0 KiB of 24.4 KiB');
  expect(await copyOf(page, button(tx, 'Copy the body'))).toBe(body);
  expect(String(await downloadOf(page, button(tx, 'Download the body')))).toBe(body);
  await button(tx, 'Show all').click();
  await shows(tx, 'the end 24.4 KiB');

  await panel(page, 'What it wrote').locator('.key-link').click();
  const value = panel(page, 'Value now');
  await shows(value, /… Show all 25,009 characters/);
  expect(JSON.parse(await copyOf(page, button(value, 'Copy the value')))).toBe(body);
  expect(JSON.parse(await downloadOf(page, button(value, 'Download this text')))).toBe(body);
  await button(value, /^Show all/).click();
  await shows(value, 'the end"');
  await expectUsable(page);

  await visit(page, `queries/echo?name=echo&args=${'['.repeat(8)}"deep"${']'.repeat(8)}`);
  await button(page, 'Unfold all').click();
  await shows(panel(page, 'Result'), '"deep"');

  await visit(page, 'journal?chain=echo&type=TxsExecuted');
  await button(page, 'Show all of it').click();
  expect(String(await downloadOf(page, button(page, 'Download results')))).toContain(`"output":"${body}"`);
});

it('shows markup and control characters in bodies, keys, values, logs and reasons as text', async () => {
  const markup = '<img src=/x onerror=alert(1)><script>alert(2)</script>';
  const [tricky, escaped] = ['a\u202eb\u001b[2J/..', 'a\\u202eb\\u001b[2J/..'];
  const node = await startExchange({ chains: { echo: { app: 'echo.js' } } });
  await node
    .chain('echo')
    .submitMany([markup, `throw ${markup}${tricky}`, tricky, Uint8Array.of(0xff, 0, 0x3c), '..']);
  await node.chain('echo').admin.flush();
  const deposit = await node
    .chain('bank')
    .submit(JSON.stringify({ owner: markup + tricky }), { wait: 'executed' });
  const page = await open(node.link, FAILED_REQUEST);
  const query = (values) => new URLSearchParams(values);
  const expected = {
    'chains/echo?tx=0': [
      markup,
      `output "${markup}"`,
      `${markup} (log 0) ${markup} "${markup}"`,
      `${markup} absent "${markup}"`,
    ],
    'chains/echo?tx=1': [`reason throw ${markup}${escaped}`],
    'chains/echo?tx=2': [`"${escaped}" absent "${escaped}"`],
    'chains/echo?tx=3': ['ff003c'],
    'chains/echo?block=1': [
      `${markup} "${markup}"`,
      `reverted: app throw ${markup}`,
      `"${escaped}" "${escaped}"`,
    ],
    'chains/echo?batch=1': [markup, escaped],
    [`chains/bank?tx=${deposit.index}`]: [`owner "${markup}${escaped}"`],
    'state/echo': [`${markup} "${markup}"`, `"${escaped}" "${escaped}"`],
    [`state/echo?${query({ prefix: tricky.slice(0, -2) })}`]: [`All keys ${escaped.slice(0, -2)}`],
    [`state/echo?${query({ key: tricky })}`]: [`transaction 2 "${escaped}"`],
    'state/echo?key=..': ['Download ".."'],
    [`queries/echo?${query({ name: 'echo', args: JSON.stringify({ [tricky]: markup }) })}`]: [
      `${escaped} "${markup}"`,
    ],
    [`queries/echo?${query({ name: 'fail', args: JSON.stringify({ text: markup + tricky }) })}`]: [
      markup + escaped,
    ],
    [`search?${query({ q: markup + tricky })}`]: [markup + escaped],
    [`journal?${query({ type: markup + tricky })}`]: [markup + escaped],
    'journal?chain=echo&type=TxsSequenced': [`tx 0 ${markup}`, `tx 2 ${escaped}`, 'tx 3 ff003c'],
    'journal?chain=echo&type=TxsExecuted': [`"output":"${markup}"`],
  };
  for (const [route, texts] of Object.entries(expected)) {
    await visit(page, route);
    for (const text of texts) await shows(main(page), text);
    expect(await page.locator('main img, main script').count()).toBe(0);
    const shown = (await main(page).innerText()) + (await page.title());
    for (const character of '\u202e\u001b') expect(shown).not.toContain(character);
  }
  // Even a bug in the page could not make markup of it.
  const write = (html: string) => void (document.createElement('div').innerHTML = html);
  const probed = await open(node.link, /TrustedHTML/);
  await expect(probed.evaluate(write, '<b>')).rejects.toThrow('TrustedHTML');
});
