import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { exchangeConfig, NEVER_MS, startExchange } from '../support/exchange';
import {
  button,
  card,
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

it('shows the actors at work, and their statecharts', async () => {
  const node = await startExchange({ chains: { plain: { batch: { maxDelayMs: NEVER_MS } } } });
  const page = await open(node.link);
  await shows(card(page, 'plain/batch-maker'), /batch-maker idle mail 0 lag 0$/);

  let count = 0;
  await eventually(async () => {
    await node.chain('plain').submit(`tx ${count++}`);
    expect(
      await page.locator('.wire title', { hasText: 'plain/ingest to plain/sequencer' }).textContent(),
    ).toMatch(/sequence (?!0\/s)[\d.]+\/s/);
  });
  await shows(card(page, 'plain/batch-maker'), new RegExp(`batch-maker open mail 0 lag ${count}$`));
  await shows(panel(page, 'plain'), `${count} transaction`);
  // The exchange has the longest row of actors, and none of them is out of sight.
  const lane = await panel(page, 'main').boundingBox();
  for (const each of await panel(page, 'main').locator('.card').all()) {
    const { x, width } = await each.boundingBox();
    expect(x + width).toBeLessThanOrEqual(lane.x + lane.width);
  }
  await expectUsable(page);

  await card(page, 'plain/batch-maker').click();
  const lit = panel(page, 'Statechart').locator('[aria-current]');
  await eventually(async () => expect(await lit.getAttribute('aria-label')).toBe('open'));
  await node.chain('plain').admin.flush();
  await eventually(async () => expect(await lit.getAttribute('aria-label')).toBe('idle'));
  await shows(
    panel(page, 'Recent messages'),
    /done idle BatchSigned \d+ .* flush signing .* sequenced open BatchOpened/,
  );
  await shows(panel(page, 'Durable state'), `start 0 end ${count}`);
  await expectUsable(page);
  await link(page, /^BatchSigned/)
    .first()
    .click();
  await shows(panel(page, 'Event'), /BatchSigned plain\/batch-maker .* latest\.number 0 1/);

  await page.keyboard.press('2');
  const kinds =
    'ingest mempool sequencer batch-maker block-producer timers inbox state-tree block-log settler pruner';
  for (const kind of kinds.split(' ')) {
    await labelled(page, `The statechart of ${kind}`).locator('.state[aria-current]').first().waitFor();
    await page.keyboard.press('j');
  }
});

it('opens a large statechart readable, and zooms and pans it by mouse and by keyboard', async () => {
  const node = await startExchange();
  const page = await open(`${node.link}#/actors/main/block-producer`);
  await page.setViewportSize({ width: 1100, height: 700 });
  const chart = labelled(page, 'The statechart of block-producer');
  await chart.locator('.label text').first().waitFor();
  const look = () =>
    chart.evaluate((viewport) => {
      const label = viewport.querySelector<SVGTextElement>('.label text');
      const { scrollLeft, scrollWidth, clientWidth } = viewport;
      const labelPx = parseFloat(getComputedStyle(label).fontSize) * label.getScreenCTM().a;
      return { labelPx, scrollLeft, fits: scrollWidth <= clientWidth };
    });
  await eventually(async () =>
    expect(await look()).toMatchObject({ labelPx: expect.closeTo(11, 1), fits: false }),
  );

  await button(page, 'Zoom in').click();
  await page.keyboard.press('+');
  await eventually(async () => expect((await look()).labelPx).toBeCloseTo(11 * 1.25 ** 2, 1));
  const { x, y } = await chart.boundingBox();
  const { scrollLeft } = await look();
  await page.mouse.move(x + 300, y + 100);
  await page.mouse.down();
  await page.mouse.move(x + 200, y + 100, { steps: 4 });
  await page.mouse.up();
  expect((await look()).scrollLeft).toBeCloseTo(scrollLeft + 100, -1);
  await chart.press('ArrowLeft');
  await eventually(async () => expect((await look()).scrollLeft).toBeLessThan(scrollLeft + 80));
  await page.keyboard.press('0');
  await eventually(async () => expect((await look()).fits).toBe(true));
});

it('reconnects after a restart, and says on every page that an actor has failed', async () => {
  const node = await startExchange({ chains: { echo: { app: 'echo.js' } } });
  const page = await open(node.link, FAILED_REQUEST);
  const status = page.getByRole('status');
  await shows(status, 'Live');
  await node.kill();
  await shows(status, 'Reconnecting');

  const broken = `export default { name: 'echo', version: '2', migrate() { throw new Error('<b>no way') }, execute() {} };`;
  writeFileSync(join(node.cwd, 'echo.js'), broken);
  writeFileSync(
    join(node.cwd, 'pawl.yaml'),
    JSON.stringify(exchangeConfig({ chains: { echo: { app: 'echo.js' }, bank: { retired: true } } })),
  );
  await node.restart();
  await node.chain('echo').submit('after the restart');
  await shows(page.getByRole('alert'), /^echo\/block-producer has failed .*<b>no way/);
  await shows(card(page, 'echo/block-producer'), /failed.* lag 1 ↻[1-9]/);
  await shows(panel(page, 'bank').locator('header'), 'retired');
  await expectUsable(page);
  for (const route of ['journal', 'state/main', 'node', 'nope', 'chains/echo', 'chains/echo?tx=0']) {
    await visit(page, route);
    await shows(status, /^echo\/block-producer has failed$/);
  }
  await shows(main(page), /Not yet executed .* echo\/block-producer has failed: .*<b>no way/);
  await status.getByRole('link').click();
  await shows(page.getByRole('alert'), /^block-producer has failed .*<b>no way$/);
  await shows(panel(page, 'Recent messages'), 'error crashed');
});
