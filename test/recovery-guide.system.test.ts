// Runs each row of the table in docs/recovery.md: its symptom is made, and its command is run as written.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { Space, under } from '@pawl/journal';
import { checkDirectory, repairDirectory } from '@pawl/recovery';
import { startNode } from 'pawl';
import { onTestEnd } from './support/cleanup';
import { eventually } from './support/eventually';
import { addBlocks, copyOf, DAMAGE, EAGER, filesOf, tamper } from './support/history';
import { runPawl, startPawl } from './support/process';

const ROWS = Array.from(
  readFileSync(join(__dirname, '../docs/recovery.md'), 'utf8').matchAll(
    /^\| (.+?) +\| `((?:pawl|cp|rm) .+?)` +\|/gm,
  ),
  ([, symptom, command]) => [symptom, command],
);

const home = mkdtempSync(join(tmpdir(), 'pawl-test-'));
const [original, APP, BACKUP] = ['data', 'app.mjs', 'backup'].map((name) => join(home, name));

async function start(data, main = {}) {
  const node = await startNode({ data, config: { chains: { main } }, http: { port: 0 }, logLevel: 'silent' });
  onTestEnd(() => node.close());
  return node;
}

beforeAll(async () => {
  writeFileSync(APP, "export default { name: 'echo', version: '1', execute: (tx) => tx.index };");
  const first = await start(original, { ...EAGER, app: APP });
  await addBlocks(first.chain(), 4);
  await eventually(async () => expect((await first.chain().info()).archivedTo).toBeGreaterThan(0));
  await first.close();
  const second = await start(original, { settlement: EAGER.settlement, app: APP });
  await addBlocks(second.chain(), 2);
  expect(await runPawl(['backup', BACKUP, '--url', second.url, '--data', original])).toMatchObject({
    code: 0,
  });
  await second.close();
});
afterAll(() => rmSync(home, { recursive: true }));

const fileOf = (data, pattern) => join(data, filesOf(data, pattern).at(0));
const refuses = (data, message) => expect(start(data)).rejects.toThrow(message);

async function servesAll(data) {
  const chain = (await start(data)).chain();
  expect((await chain.txs()).txs).toHaveLength(60);
  expect(await chain.submit('next')).toMatchObject({ index: 60 });
}

async function servesReadOnly(data) {
  const node = await start(data);
  const { size } = await node.chain().info();
  expect((await node.chain().txs()).txs).toHaveLength(size);
  await expect(node.chain().submit('next')).rejects.toMatchObject({
    status: 503,
    detail: expect.stringContaining('--accept-fork'),
  });
  await node.close();
  return size;
}

const lossless =
  (pattern, damage, verdict = 'nothing was lost') =>
  async (DIR, run) => {
    damage(fileOf(DIR, pattern));
    await refuses(DIR, 'pawl replay --repair');
    expect(await run()).toContain(verdict);
    await servesAll(DIR);
  };

const lossy = (pattern, damage) => async (DIR, run) => {
  damage(fileOf(DIR, pattern));
  await refuses(DIR, 'pawl replay --repair');
  expect(await runPawl(['replay', '--data', DIR, '--repair'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/main: .*index \d+.* would be lost[^]*--accept-loss/),
  });
  const from = Number(/index (\d+)/.exec(await run())[1]);
  expect(await servesReadOnly(DIR)).toBe(from);
};

const CASES = {
  async 'You want to know if a directory is sound'(DIR, run) {
    expect(await run()).toMatch(/main +60 [^]*OK/);
    DAMAGE.flipped(fileOf(DIR, /\.log$/));
    expect(await run({}, 1)).toMatch(
      new RegExp(`Problem at offset \\d+: .*\\.log[^]*pawl replay --data ${DIR} --repair`),
    );
  },
  '`FORMAT` or `high-water` is missing, or fails its checksum': lossless(
    /high-water/,
    DAMAGE.flipped,
    'cut short looks whole',
  ),
  '`CURRENT` or `MANIFEST-*` is missing or damaged': lossless(/MANIFEST/, DAMAGE.removed),
  'A `*.log` file is missing, cut short or damaged': lossy(/\.log$/, DAMAGE.truncated),
  'A `*.sst` or `*.blob` file is missing or damaged': lossy(/\.sst$/, DAMAGE.removed),
  async 'A projection, a snapshot, the id index or the state tree is wrong'(DIR, run) {
    await tamper(DIR, async () => [{ kind: 'deleteRange', ...under(Space.projections) }]);
    await refuses(DIR, 'pawl replay --rebuild');
    await run();
    await servesAll(DIR);
  },
  async 'A rebuild was interrupted'(DIR, run) {
    const nodeArgs = ['--import', join(__dirname, 'support/kill-at-step.mjs')];
    await runPawl(['replay', '--data', DIR, '--rebuild'], {
      nodeArgs,
      env: { KILL_ON: '^commit', KILL_AT: '1' },
    });
    await refuses(DIR, 'pawl replay --rebuild');
    await run();
    await servesAll(DIR);
  },
  async 'A read answers 410, or a segment is damaged'(DIR, run) {
    const [name] = filesOf(DIR, /\.seg$/);
    rmSync(join(DIR, name));
    const { url } = await start(DIR);
    await expect(connect({ url }).txs()).rejects.toMatchObject({
      status: 410,
      detail: expect.stringContaining(name),
    });
    await run({ COPY: join(original, name) });
    expect((await connect({ url }).txs()).txs).toHaveLength(60);
  },
  async 'A segment is damaged or gone, and there is no copy'(DIR, run) {
    rmSync(fileOf(DIR, /\.seg$/));
    expect(await run()).toMatch(/bodies of the \d+ transactions from index 0 to \d+ are lost/);
    expect((await checkDirectory(DIR)).ok).toBe(true);
    expect(await (await start(DIR)).chain().submit('next')).toMatchObject({ index: 60 });
  },
  async 'The disk is lost, or a repair would lose more than a backup'(DIR, run) {
    const NEW = join(DIR, 'new');
    await run({ NEW });
    expect([filesOf(NEW, /key|token/), await servesReadOnly(NEW)]).toEqual([[], 60]);
    for (const secret of ['key.pem', 'admin.token'])
      expect(
        readFileSync(BACKUP).includes(
          readFileSync(join(DIR, secret), 'utf8')
            .trim()
            .split('\n')
            .at(secret === 'key.pem' ? 1 : 0),
        ),
      ).toBe(false);
    await expect(startNode({ data: NEW, acceptFork: true, logLevel: 'silent' })).rejects.toThrow(
      /key\.pem is missing/,
    );
    expect(await servesReadOnly(NEW)).toBe(60);
  },
  async 'The node serves read-only after a restore or a repair'(DIR, _, words) {
    DAMAGE.truncated(fileOf(DIR, /\.log$/));
    await repairDirectory(DIR, { acceptLoss: true });
    const size = await servesReadOnly(DIR);
    const server = startPawl([...words().slice(1), '--port', '0']);
    await eventually(() => expect(server.stdout()).toContain('listening'));
    await server.kill();
    expect(await (await start(DIR)).chain().submit('next')).toMatchObject({ index: size });
  },
  async '`key.pem` is missing or damaged'(DIR, run) {
    DAMAGE.removed(join(DIR, 'key.pem'));
    await refuses(DIR, 'key.pem');
    await run({ KEY: join(original, 'key.pem') });
    await servesAll(DIR);
  },
  async '`admin.token` is damaged or has leaked'(DIR, run) {
    DAMAGE.truncated(join(DIR, 'admin.token'), 0);
    await refuses(DIR, 'admin.token');
    await run();
    expect((await start(DIR)).adminToken).toHaveLength(43);
  },
  async 'A receipt looks wrong'(DIR, run) {
    expect(await run()).toMatch(/ran 60 transactions[^]*OK/);
    const changed = join(DIR, 'changed.mjs');
    writeFileSync(changed, readFileSync(APP, 'utf8').replace('tx.index', 'Math.min(tx.index, 41)'));
    expect(await run({ APP: changed }, 1)).toMatch(/Transaction 42 in block 5[^]*"output":42[^]*"output":41/);
  },
  async 'You want to see what happened'(_, run) {
    expect((await run()).trimEnd().split('\n')).toEqual(
      Array(7).fill(expect.stringMatching(/^\d+ \S+Z main block-producer BlockSealed \{/)),
    );
  },
  async 'You want to see how things stood'(_, run) {
    expect(JSON.parse(await run())).toMatchObject({ offset: 12, 'main/sequencer': { size: 10 } });
    const { stdout } = await runPawl(['replay', '--data', original, '--until', '12', '--json']);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: true,
      offset: 12,
      chains: { main: { size: 10 } },
      problems: [],
    });
  },
};

test('every row has a case', () => {
  expect(ROWS.map(([symptom]) => symptom)).toEqual(Object.keys(CASES));
});

test.each(ROWS)('%s: %s', async (symptom, command) => {
  const DIR = copyOf(original);
  const words = (names = {}) =>
    command
      .split(' ')
      .map((word) => word.replace(/^[A-Z]+\b/, (name) => ({ DIR, APP, BACKUP, ...names })[name]));
  async function run(names, code = 0) {
    const [program, ...args] = words(names);
    if (program !== 'pawl') return execFileSync(program, args);
    const finished = await runPawl(args);
    expect(finished).toMatchObject({ code, stderr: '' });
    return finished.stdout;
  }
  await CASES[symptom](DIR, run, words);
});

describe('bad input', () => {
  test('a restore refuses a directory that is not empty, and a damaged backup leaves its directory empty', async () => {
    const data = copyOf(original);
    expect(await runPawl(['restore', BACKUP, '--data', data])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not empty'),
    });
    const input = readFileSync(BACKUP).subarray(0, -100);
    const fresh = join(data, 'fresh');
    expect(await runPawl(['restore', '--data', fresh], { input })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cut short'),
    });
    expect(filesOf(fresh)).toEqual(['lock']);
  });

  test.each([
    [['--accept-loss'], '--accept-loss goes with --repair'],
    [['--events', '--chain', 'mian'], 'There are: main'],
    [['--events', '--type', 'Sealed'], 'BlockSealed'],
    [['--until', '99999'], 'The journal ends at offset'],
  ])('replay %j exits 2 with its cause', async (args, cause) => {
    expect(await runPawl(['replay', '--data', original, ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  });
});
