import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { eventually } from '../support/eventually';
import { ADMIN_TOKEN, fundedTrader, sell, startExchange } from '../support/exchange';
import {
  button,
  copyOf,
  expectUsable,
  FAILED_REQUEST,
  labelled,
  link,
  main,
  open,
  panel,
  shows,
  visit,
} from '../support/inspector';

it('asks for a token if a chain is guarded, and has a message for each cause of a refusal', async () => {
  const env = { READ_MAIN: 'the-token-that-reads-main', READ_BANK: 'the-token-that-reads-bank' };
  const node = await startExchange({
    chains: { main: { readTokenEnv: 'READ_MAIN' }, bank: { readTokenEnv: 'READ_BANK' } },
    env,
  });
  const { index } = await node.chain('bank').submit('"for few eyes"', { wait: 'batched' });
  const page = await open(`${node.link}#/chains/bank?tx=${index}`, FAILED_REQUEST);
  async function refuses(token, message) {
    await labelled(page, 'Token').fill(token);
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert'), message);
  }
  await refuses('a guess', 'That is no token');
  await refuses('a-guess', 'The node knows no such token');
  await refuses(env.READ_BANK, 'That token belongs to bank, and does not read every chain.');
  await expectUsable(page);
  await node.kill();
  await refuses(ADMIN_TOKEN, 'The node does not answer, so the token was not tried.');
  const plain = await node.restart([]);
  await refuses(ADMIN_TOKEN, /The node runs without its inspector, so the token was not tried\. .*--inspect/);
  await plain.kill();
  await node.restart();

  await button(page, 'Unlock').click();
  await shows(main(page), /Verified in this browser .*for few eyes/);
  expect(page.url() + (await page.content())).not.toContain(ADMIN_TOKEN);

  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const light = await background();
  await page.keyboard.press('t');
  await page.reload();
  await shows(main(page), 'for few eyes');
  expect([light, await background()]).toEqual(['rgb(245, 246, 248)', 'rgb(12, 14, 18)']);
});

it('gives a curl line that works, and names the flag when the node comes back without it', async () => {
  const env = { SUBMIT: 'the-token-that-submits' };
  const node = await startExchange({ chains: { open: {}, guarded: { submitTokenEnv: 'SUBMIT' } }, env });
  const page = await open(node.link, FAILED_REQUEST);
  for (const name of ['open', 'guarded']) {
    await visit(page, `chains/${name}`);
    await shows(main(page), `/v1/chains/${name}/txs`);
    const command = await copyOf(page, button(page, 'Copy the command'));
    expect(command).not.toContain(env.SUBMIT);
    const { stdout } = await promisify(execFile)('sh', ['-c', command], {
      env: { PATH: process.env.PATH, ...env },
    });
    expect(JSON.parse(stdout)).toMatchObject({ index: 0 });
  }

  await node.kill();
  await shows(page.getByRole('alert'), 'The node does not answer');
  await node.restart([]);
  await shows(page.getByRole('alert'), /^The node runs without its inspector Start it with --inspect/);
  await shows(page.getByRole('status'), 'Inspector off');
  await expectUsable(page);
});

it('answers an address that names nothing with a plain message, and a way back', async () => {
  const node = await startExchange();
  const page = await open(node.link, FAILED_REQUEST);
  for (const [route, message, back] of [
    ['chains/main?block=abc', 'block must be a whole number, latest or pending, not "abc"', 'main'],
    ['journal?type=Nope', 'No event has the type "Nope"', 'Journal'],
    ['nope', 'There is no view named "nope"', 'System'],
    ['chains/main?block=999', 'There is no block 999 The latest is', 'main'],
    ['chains/main?batch=999', 'There is no batch 999 The latest is', 'main'],
    ['chains/main?tx=abc', 'No transaction matches', 'main'],
    ['chains/main?tx=0&block=0', 'only one of them', 'main'],
    ['state/nope', 'None of its chains is named "nope"', 'main'],
    ['mirror/main', 'This node does not mirror it', 'main'],
    ['actors/nope', 'This node has no such actor', 'main / ingest'],
  ]) {
    await visit(page, route);
    await shows(main(page), message);
    if (route === 'nope') await expectUsable(page);
    await link(page, /^Go back/).click();
    await shows(page.locator('h1'), new RegExp(`^${back}$`));
  }
  await visit(page, 'journal?at=99999');
  await shows(main(page), 'There is no event 99999; the journal runs from 1 to');
});

it('is worked by the keyboard alone in a narrow window', async () => {
  const node = await startExchange();
  const ada = await fundedTrader(node, 'ada');
  const { block, index } = await node
    .chain()
    .submit(ada.sign({ type: 'cancel', order: 9 }), { wait: 'sealed' });
  await node.chain().submit(ada.sign(sell(5, 1)), { wait: 'sealed' });
  const page = await open(`${node.link}#/chains/main?block=${block}`);
  await page.setViewportSize({ width: 400, height: 700 });

  /** Tabs to what has this text, sees that it is marked and in sight, and presses Enter. */
  async function activate(text) {
    const focused = () =>
      page.evaluate(() => {
        const { left, right, top, bottom } = document.activeElement.getBoundingClientRect();
        const isInSight = left >= 0 && right <= innerWidth && bottom > 0 && top < innerHeight;
        return {
          text: document.activeElement.textContent,
          isInSight,
          outline: getComputedStyle(document.activeElement).outlineStyle,
        };
      });
    await eventually(async () => {
      await page.keyboard.press('Tab');
      expect((await focused()).text).toMatch(text);
    });
    expect(await focused()).toMatchObject({ isInSight: true, outline: 'solid' });
    await page.keyboard.press('Enter');
  }
  await activate(/^Skip to the view$/);
  await activate(/^1 reverted$/);
  await activate(new RegExp(`^account/${ada.owner}$`));
  await activate(/^transaction \d+$/);
  await shows(panel(page, 'What it wrote'), 'nonce 1 2');
  await activate(/^base: 1000000, nonce: 1/);
  await shows(panel(page, 'What it wrote'), 'base 1000000 nonce 1 quote 1000000');

  // The link keeps the focus from page to page.
  await activate(/^Previous$/);
  await shows(page.locator('h1'), new RegExp(`transaction ${index}$`));
  await page.keyboard.press('Enter');
  await shows(page.locator('h1'), new RegExp(`transaction ${index - 1}$`));
});
