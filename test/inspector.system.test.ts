import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import type { Browser, Locator, Page } from 'playwright-core';
import { openPage, startBrowser } from './support/browser';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startPawl, startServer } from './support/process';

const adminToken = 'the-admin-token-of-this-test';

/** Repeats each body in every place that an app can write to. `consume BLOCK` takes that block's log from `east`. */
const ECHO_APP = `export default { name: 'echo', version: '1', async execute(tx, ctx) {
  const text = tx.text();
  if (text.startsWith('consume ')) return ctx.consume({ chain: 'east', block: Number(text.slice(8)), logIndex: 0 });
  if (text.startsWith('throw ')) throw new Error(text);
  ctx.set(text, text);
  ctx.emit(text, { [text]: text });
  return text;
} };`;

jest.setTimeout(120_000);

let browser: Browser;
beforeAll(async () => (browser = await startBrowser()));
afterAll(() => browser.close());

async function startNode(chains: object = { main: {} }, env = {}) {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'echo.js'), ECHO_APP);
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ chains }));
  const options = { cwd, args: ['--inspect'], env: { PAWL_ADMIN_TOKEN: adminToken, ...env } };
  const server = await startServer(options);
  const link = await eventually(() => linkIn(server.stdout().split('\n')[1]));
  const chain = (name = 'main') => connect({ url: server.url, chain: name, token: adminToken });
  const restart = () => startServer({ ...options, data: server.data, port: server.port });
  return { ...server, cwd, link, chain, restart };
}

function linkIn(line = '') {
  expect(line).toMatch(/^pawl inspector on http:\/\/127\.0\.0\.1:\d+\/inspector\//);
  return line.trim().split(' ').at(-1) as string;
}

/** The test fails if the page logs an error, other than one that is `allowed`, or asks anything of another host. */
async function open(link: string, allowed?: RegExp) {
  const { page, faults } = await openPage(browser, link);
  seen.push(() => faults.filter((fault) => !allowed?.test(fault)));
  return page;
}
const seen: (() => string[])[] = [];
afterEach(() => expect(seen.splice(0).flatMap((faults) => faults())).toEqual([]));

const panel = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const labelled = (page: Page, name: string) => page.getByLabel(name, { exact: true });

function shows(locator: Locator, expected: string | RegExp) {
  return eventually(async () =>
    expect((await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ')).toMatch(expected),
  );
}

describe('the inspector in Chromium', () => {
  it('says what to do on an empty node, then shows the actors at work and their statecharts', async () => {
    const node = await startNode({ main: { batch: { maxDelayMs: 3_600_000 } } });
    const page = await open(node.link);
    await shows(page.locator('main'), `curl -d hello ${node.url}/v1/chains/main/txs`);
    await shows(labelled(page, 'main/batch-maker'), 'batch-maker idle mail 0 lag 0 restarts 0');

    let count = 0;
    await eventually(async () => {
      await node.chain().submit(`tx ${count++}`);
      expect(await labelled(page, 'main/ingest to main/sequencer').textContent()).toMatch(
        /sequence (?!0\/s)[\d.]+\/s/,
      );
    });
    await shows(labelled(page, 'main/batch-maker'), `batch-maker open mail 0 lag ${count} `);
    await shows(panel(page, 'main'), `${count} transaction`);

    await labelled(page, 'main/batch-maker').click();
    const lit = panel(page, 'Statechart').locator('[aria-current]');
    await eventually(async () => expect(await lit.getAttribute('aria-label')).toBe('open'));
    await node.chain().admin.flush();
    await eventually(async () => expect(await lit.getAttribute('aria-label')).toBe('idle'));
    await shows(
      panel(page, 'Recent messages'),
      /done idle BatchSigned \d+ .* flush signing .* sequenced open BatchOpened/,
    );
    await shows(panel(page, 'Durable state'), `start 0 end ${count}`);
    await page.getByRole('link', { name: 'BatchSigned' }).first().click();
    await shows(panel(page, 'Event'), /BatchSigned main\/batch-maker .* latest\.number 0 1/);

    await page.keyboard.press('2');
    for (const kind of [
      'ingest',
      'sequencer',
      'batch-maker',
      'block-producer',
      'block-log',
      'settler',
      'pruner',
      'head-tracker',
    ]) {
      await labelled(page, `The statechart of ${kind}`).locator('.state[aria-current]').first().waitFor();
      await page.keyboard.press('j');
    }
  });

  it('travels to any offset, archived or not, and agrees with pawl replay', async () => {
    const archive = { keepBytes: 65_536, segmentBytes: 65_536 };
    const node = await startNode({
      main: { archive, block: { timeMs: 20 }, settlement: { kind: 'local', finalizeAfterMs: 0 } },
    });
    for (let i = 0; i < 60; i++) await node.chain().submit(`body ${i} `.padEnd(5000, '.'));
    await node.chain().admin.flush();
    await eventually(async () => expect((await node.chain().info()).archivedTo).toBeGreaterThan(10));
    const page = await open(`${node.link}#/journal`);
    const rows = panel(page, 'Events').locator('tbody tr');

    await labelled(page, 'Filter by type').selectOption('TxsSequenced');
    await shows(rows, /^[\d,]+ \S+ main TxsSequenced tx 59 .* tx 10 [\d.]+ KiB$/);
    await page.getByRole('button', { name: 'Older' }).click();
    await shows(rows, /^\d+ \S+ main TxsSequenced tx 9 .* tx 0 [\d.]+ KiB$/);
    await page.keyboard.press('j');
    await shows(panel(page, 'Event'), /size 8 9 .* tx 8 body 8 \.\.\./);
    const offset = Number(await labelled(page, 'Offset').inputValue());

    const shared = await open(page.url());
    await shows(panel(shared, "Every actor's state"), /main\/sequencer .*?size 9 /);
    await shared.keyboard.press('ArrowLeft');
    await shows(
      panel(shared, "Every actor's state"),
      new RegExp(`after offset ${offset - 1} .*main/sequencer .*?size 8 `),
    );
    await labelled(shared, 'Offset').fill('1');
    await shows(panel(shared, 'Event'), '1 ChainCreated');
    await labelled(shared, 'Go to offset').fill(String(offset));
    await shared.keyboard.press('Enter');
    await shows(panel(shared, 'Event'), `${offset} TxsSequenced`);
    await shared.getByRole('button', { name: 'Live' }).click();
    await node.chain().submit('one more');
    await shows(panel(shared, "Every actor's state"), /main\/sequencer .*?size 61 /);

    const { states } = await (await fetch(`${node.link}api/moment?offset=${offset}`)).json();
    await Promise.all([page.close(), shared.close()]);
    await node.kill('SIGTERM');
    const replayed = JSON.parse(
      (await runPawl(['replay', '--data', node.data, '--until', String(offset), '--json'])).stdout,
    );
    expect(replayed.actors['main/sequencer']).toMatchObject({ size: 9 });
    expect(states).toMatchObject(replayed.actors);
  });

  it('shows what holds a cross head, and follows a transaction until it is final and proved', async () => {
    const node = await startNode({
      east: { app: 'echo.js', block: { timeMs: 20 }, settlement: { kind: 'manual' } },
      west: { app: 'echo.js', block: { timeMs: 20 }, settlement: { kind: 'local', finalizeAfterMs: 0 } },
    });
    await node.chain('east').submit('a log', { wait: 'sealed' });
    const { id } = await node.chain('west').submit('consume 1', { wait: 'sealed' });
    const page = await open(node.link);
    await shows(
      labelled(page, 'The heads of west'),
      'unsafe 1 1 safe 1 0 finalized 1 0 held by east block 1',
    );

    await labelled(page, 'The heads of west').click();
    await shows(
      panel(page, 'Heads'),
      'Cross-safe is held before block 1 It depends on log 0 in block 1 of east',
    );
    await shows(labelled(page, 'cross-safe'), /^0$/);
    await labelled(page, 'Block 1 depends on block 1 of east').click();
    await shows(page.locator('main'), /east \/ block 1 unsafe verified in this browser .* a log succeeded/);

    await page.keyboard.press('/');
    await page.keyboard.type(`${id}\n`);
    await shows(page.locator('main'), 'west / transaction 0 sealed');
    await shows(labelled(page, 'Its way'), /^sequenced .* safe not yet finalized not yet$/);
    await shows(panel(page, 'Receipt'), 'log 0 in block 1 of east');
    await node.chain('east').admin.settle({ safe: 1, finalized: 1 });
    await shows(labelled(page, 'Its way'), /safe \+ .* finalized \+ .* offset \d+$/);

    const proof = panel(page, 'Proof of inclusion');
    await shows(
      proof,
      "Verified in this browser The body and 0 hashes lead to the root of a tree of 1, which the node's key",
    );
    await page.getByLabel('Verifier key').fill((await node.chain('east').info()).verifierKey);
    await shows(proof, 'Verification failed');
    await page.getByLabel('Verifier key').fill((await node.chain('west').info()).verifierKey);
    await shows(proof, 'which your key signed');

    await page.getByRole('link', { name: 'batch 1' }).click();
    await shows(page.locator('main'), /west \/ batch 1 verified in this browser .* consume 1/);
    await page.keyboard.press('/');
    await page.keyboard.type('1\n');
    await shows(page.locator('main'), 'No transaction matches');

    // A node that shows another body than it signed is caught.
    await page.route('**/api/journey?*', async (route) => {
      const journey = await (await route.fetch()).json();
      await route.fulfill({
        json: journey && { ...journey, tx: { ...journey.tx, body: btoa('consume 2') } },
      });
    });
    await page.goto(`${node.link}#/chains/west?tx=0`);
    await shows(proof, 'Verification failed');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
  });

  it('shows markup in bodies, keys, logs, outputs and reasons as text', async () => {
    const markup = '<img src=/x onerror=alert(1)><script>alert(2)</script>';
    const node = await startNode({ main: { app: 'echo.js' } });
    await node.chain().submitMany([markup, `throw ${markup}`, 'a\u202eb', Uint8Array.of(0xff, 0, 0x3c)]);
    await node.chain().admin.flush();
    const page = await open(node.link);
    const expected = {
      'chains/main?tx=0': [markup, `output "${markup}"`, `0 ${markup} ${markup} "${markup}"`],
      'chains/main?tx=1': [`reason throw ${markup}`],
      'chains/main?tx=2': ['a\\u202eb'],
      'chains/main?tx=3': ['ff003c'],
      'chains/main?block=1': [`${markup} "${markup}"`, `reverted: app throw ${markup}`],
      'journal?type=TxsSequenced': [`tx 0 ${markup}`, 'tx 2 a\\u202eb', 'tx 3 ff003c'],
      'journal?type=TxsExecuted': [`"output":"${markup}"`],
    };
    for (const [route, texts] of Object.entries(expected)) {
      await page.goto(`${node.link}#/${route}`);
      for (const text of texts) await shows(page.locator('main'), text);
      expect(await page.locator('main img, main script').count()).toBe(0);
      expect(await page.locator('main').innerText()).not.toContain('\u202e');
    }
    // Even a bug in the page could not make markup of it.
    const write = (html: string) => void (document.createElement('div').innerHTML = html);
    const probed = await open(node.link, /TrustedHTML/);
    await expect(probed.evaluate(write, '<b>')).rejects.toThrow('TrustedHTML');
  });

  it('reconnects after a restart, and makes a failed actor plain, with its error', async () => {
    const node = await startNode({ main: { app: 'echo.js' } });
    const page = await open(node.link, /^Failed to load resource: (net::ERR_|.* 503 )/);
    await shows(page.getByRole('status'), 'Live');
    await node.kill();
    await shows(page.getByRole('status'), 'Reconnecting');

    const broken = `export default { name: 'echo', version: '2', migrate() { throw new Error('<b>no way') }, execute() {} };`;
    writeFileSync(join(node.cwd, 'echo.js'), broken);
    await node.restart();
    await node.chain().submit('after the restart');
    await shows(page.getByRole('status'), 'Live');
    await shows(panel(page, 'Latest events'), 'TxsSequenced tx 0');
    await shows(page.getByRole('alert'), /^main\/block-producer has failed .*<b>no way$/);
    await shows(labelled(page, 'main/block-producer'), /failed.* lag 1 restarts [1-9]/);
    await labelled(page, 'main/block-producer').click();
    await shows(panel(page, 'Recent messages'), 'error crashed');
  });

  it('asks for a token if a chain is guarded, and keeps the theme', async () => {
    const node = await startNode({ main: {}, private: { readTokenEnv: 'READ' } }, { READ: 'the-read-token' });
    await node.chain('private').submit('for few eyes', { wait: 'batched' });
    const page = await open(`${node.link}#/chains/private?tx=0`);
    await labelled(page, 'Token').fill('a guess');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert'), 'That token does not open every chain');
    await labelled(page, 'Token').fill(adminToken);
    await page.keyboard.press('Enter');
    await shows(page.locator('main'), /for few eyes .* Verified in this browser/);
    expect(page.url() + (await page.content())).not.toContain(adminToken);

    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const light = await background();
    await page.keyboard.press('t');
    await page.reload();
    await shows(page.locator('main'), 'for few eyes');
    expect([light, await background()]).toEqual(['rgb(245, 246, 248)', 'rgb(12, 14, 18)']);
  });

  it("opens a killed node's directory without its key or config, and changes no file", async () => {
    const node = await startNode({ main: { app: 'echo.js', block: { timeMs: 3_600_000 } } });
    await node.chain().submit('last words', { wait: 'executed' });
    await node.chain().submit('last words', { wait: 'batched' });
    expect(await runPawl(['inspect', '--data', node.data, '--port', '0'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('in use'),
    });
    await node.kill();
    renameSync(join(node.data, 'key.pem'), join(node.cwd, 'key.pem'));
    const before = contentsOf(node.data);

    const inspector = startPawl(['inspect', '--data', node.data, '--port', '0']);
    const link = await eventually(() => linkIn(inspector.stdout()));
    const page = await open(link);
    await shows(page.getByRole('status'), 'Stopped node');
    expect(page.url()).not.toContain('token');
    await shows(panel(page, 'Latest events'), 'TxsExecuted block 1 · tx 0');
    await labelled(page, 'main/block-producer').click();
    await shows(panel(page, 'Durable state'), 'pending number 1 start 0 end 1');
    await page.keyboard.press('3');
    await shows(panel(page, "Every actor's state"), 'main/block-producer latest #0 · pending #1');
    await page.keyboard.press('4');
    await shows(panel(page, 'Heads'), 'genesis 1 pending');
    await page.keyboard.press('/');
    await page.keyboard.type('0\n');
    await shows(page.locator('main'), /sealed not yet .* last words .* Verified in this browser/);

    const { origin, hash } = new URL(link);
    const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
    const statusOf = async (path: string, init?: RequestInit) => (await fetch(origin + path, init)).status;
    expect(await statusOf('/v1/chains/main/txs')).toBe(401);
    expect(await statusOf('/inspector/api/events')).toBe(401);
    expect(await statusOf('/v1/chains/main/txs', { method: 'POST', body: 'x', headers })).toBe(404);
    expect(await statusOf('/v1/admin/backup', { headers })).toBe(404);

    await page.close();
    expect(await inspector.kill('SIGINT')).toMatchObject({ code: 0 });
    expect(contentsOf(node.data)).toEqual(before);
  });
});

function contentsOf(directory: string) {
  const names = readdirSync(directory, { recursive: true, encoding: 'utf8' }).sort();
  const digest = (path: string) => createHash('sha256').update(readFileSync(path)).digest('hex');
  return names.map((name) => [
    name,
    statSync(join(directory, name)).isFile() && digest(join(directory, name)),
  ]);
}
