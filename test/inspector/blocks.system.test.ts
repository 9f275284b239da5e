import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { fundedTrader, NEVER_MS, sell, startExchange } from '../support/exchange';
import {
  button,
  downloadOf,
  expectUsable,
  FAILED_REQUEST,
  labelled,
  link,
  main,
  open,
  panel,
} from '../support/inspector';
import { rowsOf, search, shows, textOf, visit } from '../support/inspector';
import { runPawl } from '../support/process';

const verdictOf = (page) => panel(page, 'Verification');

/** Stands in for a proxy that changes the node's answers. */
async function tamper(page, url, change) {
  await page.unrouteAll({ behavior: 'ignoreErrors' });
  await page.route(url, async (route) => {
    const answer = await (await route.fetch()).json();
    await route.fulfill({ json: (change(answer), answer) });
  });
}

it('has the one revert of 3,000 transactions a click away, and a link for each page', async () => {
  const node = await startExchange({
    chains: { main: { block: { timeMs: NEVER_MS }, batch: { maxDelayMs: NEVER_MS } } },
  });
  const trader = await fundedTrader(node, 'ada');
  await node.chain().admin.flush();
  const bodies = Array.from({ length: 3000 }, (_, i) =>
    trader.sign(i === 1777 ? { type: 'cancel', order: 1e6 } : sell(5, 1)),
  );
  const results = await node.chain().submitMany(bodies, { wait: 'executed' });
  const [{ block, index: start }, bad] = [results[0], results[1777].index];
  const number = (index) => index.toLocaleString('en-US');

  // It is still pending.
  const page = await open(`${node.link}#/chains/main`);
  await link(panel(page, 'Heads'), `${block} pending`).click();
  await shows(main(page), `block ${block} pending Previous Next Not verified`);
  await link(page, '1 reverted').click();
  const reverted = new RegExp(
    `^${number(bad)} \\S+ \\{"type":"cancel".* reverted: app The order is not in the book$`,
  );
  await shows(rowsOf(page, 'Transactions'), reverted);
  await expectUsable(page);

  await node.chain().admin.flush();
  await shows(
    verdictOf(page),
    'Checked: the header, the bodies on this page, the receipts and the state diff',
  );
  await shows(rowsOf(page, 'Transactions'), reverted);
  await link(page, 'All 3,000').click();
  await link(panel(page, 'Transactions'), 'Last').click();
  await shows(panel(page, 'Transactions'), '2,976–3,000 of 3,000');
  await labelled(page, 'Go to index').fill(number(start + 1500));
  await page.keyboard.press('Enter');
  await link(panel(page, 'Transactions'), 'Later').click();
  await link(panel(page, 'State diff'), 'Last').click();
  await shows(rowsOf(page, 'Transactions').first(), new RegExp(`^${number(start + 1525)} .*"type":"place"`));
  await shows(panel(page, 'State diff'), /Download 5,9\d\d–(6,\d+) of \1 /);
  const shared = await open(page.url());
  for (const name of ['Transactions', 'State diff'])
    await shows(rowsOf(shared, name), await textOf(rowsOf(page, name)));
  await expectUsable(page);

  await visit(page, `chains/main?batch=${(await node.chain().batch('latest')).number}&from=${bad}`);
  await shows(rowsOf(page, 'Transactions').first(), '"type":"cancel"');
  await shows(verdictOf(page), 'Checked: the header, the checkpoint and the bodies on this page');
  await expectUsable(page);
});

it('shows nothing false under its badge, whichever part a proxy changes', async () => {
  const node = await startExchange({ chains: { plain: {} } });
  const trader = await fundedTrader(node, 'ada');
  const { index, block, id } = await node.chain().submit(trader.sign(sell(5, 1)), { wait: 'finalized' });
  const { batch } = await node.chain().tx(id);
  await node.chain('plain').submit('the truth', { wait: 'finalized' });
  await node.chain().proveState('supply/base', { minBlock: block });
  const page = await open(node.link);

  const lie = 'a forged body';
  const lieId = createHash('sha256').update(lie).digest();
  const forgeBodies = ({ txs }) =>
    txs.forEach((tx) => Object.assign(tx, { body: btoa(lie), id: lieId.toString('hex') }));
  const [blockPage, txPage] = [`chains/main?block=${block}`, `chains/main?tx=${index}`];
  for (const [route, url, change, part] of [
    [blockPage, /\/txs\?/, forgeBodies, 'the bodies on this page'],
    [`chains/main?batch=${batch}`, /\/txs\?/, forgeBodies, 'the bodies on this page'],
    ['chains/plain?block=1', /\/txs\?/, forgeBodies, 'the bodies on this page'],
    // The ids fit the forged body too.
    [
      'chains/plain?batch=1',
      /\/txs\?|\/ids\?/,
      (answer) => (answer.txs ? forgeBodies(answer) : (answer.ids = lieId.toString('base64'))),
      'the bodies on this page',
    ],
    [blockPage, /receipts=true/, ({ receipts }) => (receipts[0].output = lie), 'the receipts'],
    [blockPage, /diff=true/, ({ diff }) => (diff[lie] = 1), 'the state diff'],
    [blockPage, /\/blocks\/\d+$/, (header) => header.timestamp++, 'the header'],
    [txPage, /\/journey\?/, (journey) => (journey.body = btoa('another')), 'the body at this index'],
    [txPage, /\/journey\?/, (journey) => (journey.receipt.output = 1), 'the receipt'],
    ['state/main?key=supply/base', /\/api\/value/, (now) => now.value++, 'the value after block \\d+'],
    ['state/main?key=supply/base', /\/proofs\/state/, (proof) => (proof.value = lie), 'the value'],
  ]) {
    await visit(page, 'node');
    await tamper(page, url, change);
    await visit(page, route);
    await shows(
      verdictOf(page),
      new RegExp(`Verification failed Checking ${part} against the node's key exchange.example/`),
    );
    expect(await textOf(main(page))).not.toMatch(/forged|Verified in this browser/);
  }
  await expectUsable(page);

  // These changes break no hash. Each is either not shown, or is named as the node's word.
  for (const [route, url, change, expected] of [
    [
      blockPage,
      /receipts=true/,
      ({ receipts }) => (receipts.at(-1).reason = lie),
      /state diff, against .* succeeded \{"filled":0,"resting":1\}/,
    ],
    [
      txPage,
      /\/journey\?/,
      (journey) => delete journey.reached.sealed,
      /body at this index, against .* Only the node's word: the receipt,/,
    ],
    [
      txPage,
      /\/journey\?/,
      (journey) => (journey.receipt = null),
      "Only the node's word: the lack of a receipt",
    ],
  ]) {
    await visit(page, 'node');
    await tamper(page, url, change);
    await visit(page, route);
    await shows(main(page), expected);
    expect(await textOf(main(page))).not.toContain('forged');
  }

  // An answer that cannot be drawn costs only its view.
  const broken = await open(node.link, /TypeError/);
  await tamper(broken, /\/keys\?/, (answer) => (answer.rows = [{ key: 5 }]));
  await visit(broken, 'state/main');
  await shows(main(broken), 'This view cannot be drawn');
  await link(broken, 'Node').click();
  await shows(main(broken), 'This node runs alone');
  await Promise.all([page, broken].map((each) => each.unrouteAll({ behavior: 'ignoreErrors' })));
});

it('keeps a pasted key, checks every view against it, and says so', async () => {
  const node = await startExchange();
  const trader = await fundedTrader(node, 'ada');
  const body = trader.sign(sell(5, 1));
  const { index, block } = await node.chain().submit(body, { wait: 'finalized' });
  const [key, otherKey] = await Promise.all(
    ['main', 'bank'].map(async (name) => (await node.chain(name).info()).verifierKey),
  );
  const name = key.split('+', 2).join('+');
  const page = await open(`${node.link}#/chains/main?tx=${index}`);
  await shows(
    verdictOf(page),
    `Checked: the body at this index and the receipt, against the node's key ${name}.`,
  );

  // The files are those that the command takes.
  writeFileSync(join(node.cwd, 'body'), await downloadOf(page, button(page, 'Download the body')));
  writeFileSync(
    join(node.cwd, 'order'),
    await downloadOf(page, button(page, 'Download the proof of inclusion')),
  );
  writeFileSync(
    join(node.cwd, 'receipt'),
    await downloadOf(page, button(page, 'Download the proof of the receipt')),
  );
  for (const files of [['order', '--body', 'body'], ['receipt']])
    expect(await runPawl(['verify', '--key', key, '--proof', ...files], { cwd: node.cwd })).toMatchObject({
      code: 0,
      stderr: '',
    });

  const routes = [
    'chains/main?tx=0',
    `chains/main?block=${block}`,
    'chains/main?batch=1',
    'state/main?key=supply/base',
    'roots/main',
  ];
  for (const [pasted, expected] of [
    [otherKey, /^Verification failed .* against your key exchange.example\/bank/],
    [` ${key}\n`, new RegExp(`^Verified in this browser .* against your key ${name.replace('+', '\\+')}`)],
  ]) {
    await labelled(page, 'Verifier key').fill(pasted);
    await page.reload();
    for (const route of routes) {
      await visit(page, 'node');
      await shows(page.locator('h1'), 'This node');
      await visit(page, route);
      await shows(verdictOf(page), expected);
    }
  }
  await labelled(page, 'Verifier key').fill('no key');
  await shows(
    verdictOf(page),
    /^Verified in this browser .* against your key .* That is no verifier key, so it is not used/,
  );
  await visit(page, 'chains/bank?block=1');
  await shows(verdictOf(page), "against the node's key");
});

it('shows what holds a cross head, and follows a transaction until it is final', async () => {
  const node = await startExchange({
    chains: { bank: { settlement: { kind: 'manual' } }, main: { settlement: { finalizeAfterMs: 0 } } },
  });
  await fundedTrader(node, 'ada');
  await node.chain().admin.flush();
  const { blocked } = await eventually(async () => {
    const heads = await node.chain().heads();
    expect(heads.blocked).not.toBeNull();
    return heads;
  });
  const [held, source] = [blocked.block, blocked.source.block];
  const page = await open(node.link, FAILED_REQUEST);
  const heads = link(page, /^The heads of main/);
  await shows(heads, `held by bank block ${source}`);

  await heads.click();
  await shows(
    panel(page, 'Heads'),
    `Cross-safe is held before block ${held} It depends on log 0 in block ${source} of bank`,
  );
  await shows(
    panel(page, 'Transactions that wait'),
    `safe Block ${held} has consumed a message from block ${source} of bank, which is not safe yet.`,
  );
  await expectUsable(page);
  await link(page, `Block ${held} depends on bank ${source}`).click();
  await shows(
    main(page),
    new RegExp(`bank / block ${source} unsafe .* Verified in this browser .*"asset":"base".* succeeded`),
  );
  await rowsOf(page, 'Transactions').getByRole('link').last().click();
  await shows(
    main(page),
    'Not yet safe Settlement is manual, so the operator must report the block as safe.',
  );

  const { receipts } = await node.chain().block(held, { receipts: true });
  await search(page, receipts.find(({ consumed }) => consumed.length > 0).id);
  await shows(panel(page, 'Receipt'), `log 0 in block ${source} of bank`);
  await shows(labelled(page, 'Its way'), /^sequenced .* safe not yet finalized not yet$/);
  await shows(panel(page, 'Transaction'), /pawl system v1 .*"kind":"log"/);
  await shows(
    main(page),
    `A system transaction It is to hand the app's onLog log 0 in block ${source} of bank.`,
  );
  await shows(panel(page, 'Receipt'), 'topic "deposit" data amount 1000000');
  await node.chain('bank').admin.settle({ finalized: source });
  await shows(labelled(page, 'Its way'), /safe \+ .* finalized \+ .* offset \d+$/);
});
