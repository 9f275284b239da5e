import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { fundedTrader, inspectDirectory, NEVER_MS, sell, startExchange } from '../support/exchange';
import {
  card,
  expectUsable,
  FAILED_REQUEST,
  labelled,
  link,
  main,
  open,
  panel,
  rowsOf,
} from '../support/inspector';
import { search, shows, textOf, visit } from '../support/inspector';
import { runPawl } from '../support/process';

function contentsOf(directory: string) {
  const names = readdirSync(directory, { recursive: true, encoding: 'utf8' }).sort();
  const digest = (path: string) => createHash('sha256').update(readFileSync(path)).digest('hex');
  return names.map((name) => [
    name,
    statSync(join(directory, name)).isFile() && digest(join(directory, name)),
  ]);
}

it("opens a killed node's directory without its key or config, and changes no file", async () => {
  const node = await startExchange({ chains: { main: { block: { timeMs: NEVER_MS } } } });
  const ada = await fundedTrader(node, 'ada');
  await node.chain().admin.flush();
  const body = ada.sign(sell(5, 10, Date.now() + NEVER_MS));
  const { index, block } = await node.chain().submit(body, { wait: 'executed' });
  await node.chain().submit(body, { wait: 'batched' });
  await eventually(async () => expect((await node.chain().blockLog.checkpoint()).size).toBe(block));
  expect(await runPawl(['inspect', '--data', node.data, '--port', '0'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('in use'),
  });
  await node.kill();
  renameSync(join(node.data, 'key.pem'), join(node.cwd, 'key.pem'));
  const before = contentsOf(node.data);

  const inspector = await inspectDirectory(node.data);
  const page = await open(inspector.link, FAILED_REQUEST);
  await shows(page.getByRole('status'), 'Stopped node');
  expect(page.url()).not.toContain('token');
  await shows(panel(page, 'Latest events'), `TxsExecuted block ${block} · tx ${index}`);
  await expectUsable(page);
  await card(page, 'main/block-producer').click();
  await shows(panel(page, 'Durable state'), `pending number ${block} start ${index} end ${index + 1}`);
  await page.keyboard.press('3');
  await shows(
    panel(page, "Every actor's state"),
    `main/block-producer latest: #${block - 1}, pending: #${block}`,
  );

  await search(page, `block ${block}`);
  await shows(
    main(page),
    /pending .* They are durable.* succeeded \{"filled":0,"resting":10\} .* level\/sell\/0000005/,
  );
  await link(rowsOf(page, 'Transactions'), String(index)).click();
  await shows(
    main(page),
    /Checked: the body at this index, against .* Not yet sealed The node is not running\./,
  );
  await shows(panel(page, 'What it wrote'), 'base 1000000 999990');
  for (const [route, text] of Object.entries({
    'chains/main?block=pending': `block ${block} pending`,
    'state/main': 'supply/base 1000000',
    'state/main?key=supply/base': /Download 1000000 .* transaction \d+ 1000000/,
    'queries/main': "A query runs the app's code, which is not in the data directory.",
    'mempool/main': 'a stopped node has none',
    'timers/main': `The node is not running. Timers that are set Key Time Due Set at index Data ${ada.owner}/0`,
    'inbox/main': /From bank .* deposit 0 All before log 2 in block/,
    'roots/main': /Verified in this browser .* After block Time Root \d+ /,
    'witnesses/main': 'holds no cosignature',
    'archive/main': 'There is no archive file',
    node: 'a stopped node knows none',
  })) {
    await visit(page, route);
    await shows(main(page), text);
  }

  const { origin, hash } = new URL(inspector.link);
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

it('shows all that it can around an archive file in cold storage, and names that file only where it is needed', async () => {
  const bank = { settlement: { finalizeAfterMs: 0 }, archive: { keepBytes: 0, segmentBytes: 65_536 } };
  const node = await startExchange({
    chains: { bank, echo: { ...bank, app: 'echo.js', block: { timeMs: 0 } } },
  });
  const ada = await fundedTrader(node, 'ada');
  const { index } = await node.chain().submit(ada.sign(sell(5, 10)), { wait: 'finalized' });
  // The bodies differ only after the part that is their key.
  for (const n of [0, 1, 2])
    await node.chain('echo').submit('key'.padEnd(70_000, '.') + n, { wait: 'finalized' });
  await eventually(async () => expect((await node.chain('echo').info()).archivedTo).toBe(3));
  const { reached } = await (await fetch(`${node.link}api/journey?chain=echo&tx=1`)).json();
  const gone = readdirSync(join(node.data, 'archive')).filter(
    (name) => name.startsWith('echo.') && Number(name.slice(5, 21)) <= reached.executed.offset,
  );
  for (const name of gone) rmSync(join(node.data, 'archive', name));

  const page = await open(`${node.link}#/chains/main?tx=${index}`, FAILED_REQUEST);
  await shows(labelled(page, 'Its way'), /^sequenced \d\d:.* finalized \+ .* offset \d+$/);
  await shows(panel(page, 'Verification'), 'Checked: the body at this index and the receipt');
  await shows(panel(page, 'What it wrote'), 'absent');
  expect(await textOf(main(page))).not.toMatch(/cannot be shown|\.seg/);

  const file = String.raw`archive/echo\.\S+\.seg is missing\. Put it back from cold storage\.`;
  for (const [route, text] of Object.entries({
    'chains/echo?tx=2': `key\\.+ unknown: it has no write after block \\d, where history has a gap .* Some earlier values cannot be shown ${file}`,
    'chains/echo?tx=1': `Checked: the id at this index, .* block 2 .* The body cannot be shown ${file} Receipt The receipt cannot be shown`,
    'chains/echo?block=2': `Checked: the header, against .* receiptsRoot .* The receipts cannot be shown ${file}`,
    [`journal?at=${reached.executed.offset}`]: `Some events cannot be shown ${file}.* The event cannot be shown ${file}`,
    'archive/echo': `${gone.at(-1)} \\S+ \\S+ KiB moved away: cold storage`,
  })) {
    await visit(page, route);
    await shows(main(page), new RegExp(text));
  }
  await visit(page, 'chains/echo?tx=1');
  await shows(panel(page, 'What it wrote'), 'The writes cannot be shown');
  await expectUsable(page);
});
