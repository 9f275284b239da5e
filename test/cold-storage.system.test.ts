import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startServer } from './support/process';

const APP = `export default { name: 'last', version: '1', execute(tx, ctx) { ctx.set('last', tx.index); } };`;
const bodiesOf = (start, end, text = 'tx', bytes = 300) =>
  Array.from({ length: end - start }, (_, i) => `${text} ${start + i} `.padEnd(bytes, '.'));
const indexesIn = (stdout) => stdout.match(/^\d+/gm)?.map(Number) ?? [];
const range = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);

/** 1,000 transactions, with an archive file for each 200 of them. A batch holds 400, so some span two files. */
async function startArchived({ data = undefined, text = 'tx', bytes = 300, archivedTo = 1000 } = {}) {
  const cwd = scratchDirectory();
  const main = {
    app: './app.js',
    batch: { maxDelayMs: 600_000 },
    block: { timeMs: 600_000 },
    settlement: { finalizeAfterMs: 0 },
    archive: { keepBytes: 0, segmentBytes: 200 * bytes },
  };
  writeFileSync(join(cwd, 'app.js'), APP);
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ chains: { main } }));
  const env = { PAWL_ADMIN_TOKEN: 'a-long-enough-admin-token' };
  let server = await startServer({ cwd, data, env });
  const chain = connect({ url: server.url, adminToken: env.PAWL_ADMIN_TOKEN });
  for (let start = 0; start < 1000; start += 200) {
    await chain.submitMany(bodiesOf(start, start + 200, text, bytes), { wait: 'executed' });
    if (start % 400 === 200 || start === 800) await chain.admin.flush();
  }
  await eventually(async () => expect((await chain.info()).archivedTo).toBeGreaterThanOrEqual(archivedTo));
  const { verifierKey } = await chain.info();

  /** Moves away the files that hold these transactions, or harms them in another way. */
  async function moveAway(indexes, harm = (file) => rmSync(file)) {
    const archive = join(server.data, 'archive');
    await server.kill('SIGTERM');
    renameSync(archive, `${archive}.all`);
    server = await startServer({ cwd, env, data: server.data, port: server.port });
    const refusals = indexes.map((from) => chain.txs({ from, limit: 1 }).catch(({ detail }) => detail));
    const names = (await Promise.all(refusals)).map((detail) => /main\S+\.seg/.exec(detail)[0]);
    cpSync(`${archive}.all`, archive, { recursive: true });
    for (const name of names) harm(join(archive, name));
    return names;
  }
  const pawl = (...args) => runPawl([...args, '--url', server.url, '--key', verifierKey], { cwd });
  return { cwd, chain, moveAway, pawl, url: server.url };
}

describe('with archive files in cold storage', () => {
  it('tail, follow, export and submit read all that is there, and need nothing before it or after it', async () => {
    const { chain, moveAway, pawl, url } = await startArchived();
    const [first] = await moveAway([0, 200, 800]);

    const after = await pawl('tail', '--from', '400', '--until-idle');
    expect(indexesIn(after.stdout)).toEqual(range(400, 800));
    expect(after).toMatchObject({ code: 1, stderr: expect.stringContaining('(pruned)') });
    expect(await pawl('tail', '--from', '199', '--until-idle')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(first),
    });

    // The batch before this range, and the batch after it, are of transactions that are away.
    const [from, to] = await Promise.all(
      [2, 3].map(async (n) => new Date((await chain.batch(n)).timestamp).toISOString()),
    );
    expect((await pawl('export', 'here', '--from', from, '--to', to)).stdout).toContain('indexes 400 to 799');
    expect(await pawl('export', 'away', '--from', '199')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(first),
    });

    const again = await runPawl(['submit', '--url', url, '--wait', 'sealed'], { input: bodiesOf(0, 1)[0] });
    expect(again).toMatchObject({ code: 0, stdout: expect.stringMatching(/^0 new, 1 duplicate/) });

    const next = chain.follow({ from: 1000 }).next();
    await chain.submit('new');
    await chain.admin.flush();
    expect((await next).value.text()).toBe('new');
  });

  it.each([
    ['is away', undefined, '(pruned)'],
    ['is damaged', (file) => writeFileSync(file, 'half a copy'), '(internal)'],
  ])('tail ends with the last whole batch if the second half of the next %s', async (_, harm, code) => {
    const { moveAway, pawl } = await startArchived();
    await moveAway([600], harm);
    const tail = await pawl('tail', '--from', '0', '--until-idle');
    expect(indexesIn(tail.stdout)).toEqual(range(0, 400));
    expect(tail).toMatchObject({ code: 1, stderr: expect.stringContaining(code) });
  });

  it('tail is refused, and does not try for ever, where the batch is too large for one read', async () => {
    const { moveAway, pawl } = await startArchived({ bytes: 8000, archivedTo: 400 });
    await moveAway([399]);
    expect(await pawl('tail', '--from', '0', '--until-idle')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('(pruned)'),
    });
  });

  it('tail starts in the middle of a batch, behind a damaged file', async () => {
    const { moveAway, pawl } = await startArchived();
    await moveAway([400], (file) => writeFileSync(file, 'half a copy'));
    const { code, stdout } = await pawl('tail', '--from', '600', '--until-idle');
    expect([code, indexesIn(stdout)]).toEqual([0, range(600, 1000)]);
  });

  it('verify checks the rest, names what it could not read, and exits 3', async () => {
    const { cwd, chain, moveAway, pawl } = await startArchived();
    // As PowerShell would save it.
    writeFileSync(join(cwd, 'seen'), `\ufeff${(await chain.batch(1)).checkpoint}`, 'utf16le');
    const names = await moveAway([0, 200, 600]);

    const { code, stdout } = await pawl('verify', '--since', 'seen', '--save', 'seen');
    expect([code, stdout]).toEqual([3, expect.stringMatching(/^incomplete: .* extends size 400\n/)]);
    expect(stdout).toContain(`transactions 0 to 399: archive/${names[0]}`);
    expect(stdout).toContain(`transactions 600 to 799: archive/${names[2]}`);
    expect(readFileSync(join(cwd, 'seen'), 'utf8')).toBe((await chain.checkpoint()).text);

    const report = JSON.parse((await pawl('verify', '--json')).stdout);
    expect(report).toMatchObject({ ok: false, size: 1000, blocks: 4, receipts: 200, problems: [] });
    expect(report.unread.map(({ kind, start, end }) => `${kind} ${start} ${end}`).sort()).toEqual([
      'blocks 0 3',
      'transactions 0 400',
      'transactions 600 800',
    ]);
  });

  it('verify still exits 1 for a rewritten history', async () => {
    const genesis = await startServer();
    await genesis.kill('SIGTERM');
    const copy = join(scratchDirectory(), 'data');
    cpSync(genesis.data, copy, { recursive: true });
    const honest = connect({ url: (await startServer({ data: genesis.data })).url });
    await honest.submitMany(bodiesOf(0, 10), { wait: 'batched' });

    const { cwd, moveAway, pawl } = await startArchived({ data: copy, text: 'rewritten' });
    writeFileSync(join(cwd, 'seen'), (await honest.checkpoint()).text);
    await moveAway([0]);
    expect(await pawl('verify', '--since', 'seen')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('does not extend'),
    });
  });
});
