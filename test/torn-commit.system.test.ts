// What a power cut can leave of a commit, made by hand so that each case is met. docs/recovery.md has the rule.
import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { examineLog } from '@pawl/journal';
import { connect } from 'pawl/client';
import { TEARS } from '../apps/simulator/src/disk/tears';
import { Random } from '../apps/simulator/src/random';
import { runCleanups } from './support/cleanup';
import { eventually } from './support/eventually';
import { contentsOf, copyOf, filesOf } from './support/history';
import { runPawl, startServer } from './support/process';

const ACKNOWLEDGED = Array.from({ length: 100 }, (_, i) => `acknowledged ${i}`);
const home = mkdtempSync(join(tmpdir(), 'pawl-test-'));
const original = join(home, 'data');
/** The log's length after the acknowledged transactions, after the bulk, and after one more transaction. */
const ends = { acknowledged: 0, bulk: 0, later: 0 };
let [logName, markAfterBulk] = ['', Buffer.of()];

beforeAll(async () => {
  const server = await startServer();
  const chain = connect({ url: server.url });
  await chain.submitMany(ACKNOWLEDGED, { wait: 'finalized' });
  await server.kill('SIGTERM');

  // With an app that never returns and no batch due, the node makes one commit for each request and no other.
  const config = {
    chains: { main: { app: 'app.mjs', batch: { maxDelayMs: 1e7 }, block: { txTimeoutMs: 1e7 } } },
  };
  writeFileSync(join(home, 'pawl.yaml'), JSON.stringify(config));
  writeFileSync(
    join(home, 'app.mjs'),
    "export default { name: 'a', version: '1', execute: (tx) => tx.index < 0 || new Promise(() => {}) };",
  );
  writeFileSync(join(home, 'after.yaml'), 'chains: { main: { app: false } }');
  const quiet = await startServer({ data: server.data, cwd: home });
  const url = quiet.url;
  await connect({ url }).submit('stalls the app');
  logName = filesOf(server.data, /\.log$/).at(-1);
  const length = () => statSync(join(server.data, logName)).size;
  await eventually(async () => {
    ends.acknowledged = length();
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect(length()).toBe(ends.acknowledged);
  });
  const mark = readFileSync(join(server.data, 'high-water'));
  await connect({ url }).submitMany(ACKNOWLEDGED.map((each) => each.padEnd(1000, 'x')));
  [ends.bulk, markAfterBulk] = [length(), readFileSync(join(server.data, 'high-water'))];
  await connect({ url }).submit('later');
  ends.later = length();
  await quiet.kill();
  cpSync(server.data, original, { recursive: true });
  writeFileSync(join(original, 'high-water'), mark);
  await runCleanups();
  const oneByteShort = readFileSync(join(original, logName)).subarray(0, ends.bulk - 1);
  expect(examineLog(oneByteShort, 'commits').wholeBytes).toBe(ends.acknowledged);
});
afterAll(() => rmSync(home, { recursive: true }));

/** A directory whose bulk is torn, and whose log ends at `end`. */
function withTornBulk(how, end = ends.bulk) {
  const data = copyOf(original);
  const log = readFileSync(join(data, logName));
  const torn = TEARS[how](log.subarray(0, ends.bulk), ends.acknowledged, new Random(1));
  writeFileSync(join(data, logName), Buffer.concat([torn, log.subarray(ends.bulk, end)]));
  return { data, cut: torn.subarray(ends.acknowledged) };
}

const args = ['--config', join(home, 'after.yaml')];

async function expectRefusal(data, cause) {
  const before = contentsOf(data);
  await expect(startServer({ data, args })).rejects.toThrow(cause);
  expect(await runPawl(['replay', '--data', data, '--repair'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/acknowledged events from offset \d+ to \d+ would be lost/),
  });
  expect(contentsOf(data)).toEqual(before);
}

test.each(Object.keys(TEARS))(
  'a last commit with %s is cut off at start, and a copy is kept',
  async (how) => {
    const { data, cut } = withTornBulk(how);
    const server = await startServer({ data, args });
    const chain = connect({ url: server.url });
    expect(await chain.submitMany([...ACKNOWLEDGED, 'next'], { wait: 'finalized' })).toMatchObject([
      ...ACKNOWLEDGED.map((_, index) => ({ index, duplicate: true })),
      { index: 101 },
    ]);
    const copies = filesOf(data, /^unfinished/);
    expect(copies.map((name) => readFileSync(join(data, name)).equals(cut))).toEqual([true]);
    expect(server.stderr()).toMatch(new RegExp(`${copies[0]}.*It was cut off`));
  },
);

test('the tools that read find nothing wrong with an unfinished commit, and leave it', async () => {
  const { data } = withTornBulk('an early page zeros');
  const before = contentsOf(data);
  expect(await runPawl(['replay', '--data', data])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/main +101 /),
  });
  expect(await runPawl(['replay', '--data', data, '--repair'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Nothing to repair'),
  });
  expect(contentsOf(data)).toEqual(before);
});

test('an unfinished commit is cut off though RocksDB had begun its next log', async () => {
  const { data } = withTornBulk('the last page zeros');
  writeFileSync(join(data, 'journal/000099.log'), '');
  expect(await connect({ url: (await startServer({ data, args })).url }).info()).toMatchObject({ size: 101 });
});

test('an unfinished edit of the MANIFEST is cut off too', async () => {
  const data = copyOf(original);
  const manifest = join(data, filesOf(data, /MANIFEST/).at(-1));
  // A header that reached the disk, and a page after it that did not.
  appendFileSync(manifest, Buffer.concat([Buffer.of(1, 2, 3, 4, 100, 0, 1), Buffer.alloc(100)]));
  expect(await connect({ url: (await startServer({ data, args })).url }).info()).toMatchObject({ size: 202 });
  expect(filesOf(data, /^unfinished/)).toEqual([expect.stringContaining('MANIFEST')]);
});

test.each(['cut short', 'the last page zeros'])(
  'a commit with %s is refused below the high-water mark',
  async (how) => {
    const { data } = withTornBulk(how);
    writeFileSync(join(data, 'high-water'), markAfterBulk);
    await expectRefusal(data, /exited with 1[^]*\.log[^]*--repair/);
  },
);

test.each(['all zeros', 'an early page zeros', 'the last page zeros', 'all garbage'])(
  'a commit with %s is refused if a later one follows it',
  async (how) => expectRefusal(withTornBulk(how, ends.later).data, /exited with 1[^]*\.log[^]*--repair/),
);
