import { createWriteStream, createReadStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { openDirectory } from '@pawl/journal';
import {
  backupOf,
  checkDirectory,
  openStoppedNode,
  rebuildDirectory,
  repairDirectory,
  restoreBackup,
} from '@pawl/recovery';
import { startNode } from 'pawl';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { bodiesOf, copyOf, DAMAGE, filesOf, servedBy, writeHistory } from './support/history';
import { startPawl } from './support/process';

const nodeArgs = ['--import', join(__dirname, 'support/kill-at-step.mjs')];

/** Runs `pawl` with a SIGKILL before its first step, then its second, and so on, for as long as that kills it. */
async function killAtEachStep({ prepare, args, steps, afterKill, limit = Infinity }) {
  for (let step = 0; step < limit; step++) {
    const data = prepare();
    const env = { KILL_ON: steps.replace('DATA', data), KILL_AT: String(step) };
    const { code, stderr } = await startPawl([...args, '--data', data], { nodeArgs, env }).finished;
    if (code !== null) return (expect([code, stderr]).toEqual([0, '']), step);
    await afterKill(data);
  }
  return limit;
}

async function served(data) {
  const node = await openStoppedNode(data);
  return servedBy(node.chain('main')).finally(() => node.close());
}

const refusalOf = (data) =>
  openDirectory(data, 'read').then(
    (opened) => opened.close().then(() => null),
    (error) => error.message,
  );

test('a kill at each step of archiving loses nothing, and the next start carries on', async () => {
  const original = scratchDirectory();
  const settlement = { finalizeAfterMs: 0 };
  const writer = await startNode({
    data: original,
    config: { chains: { main: { settlement } } },
    logLevel: 'silent',
  });
  await writer.chain().submitMany(bodiesOf(0, 50), { wait: 'finalized' });
  await writer.close();
  const truth = await served(original);
  const config = { chains: { main: { settlement, archive: { keepBytes: 0, segmentBytes: 5000 } } } };
  const configFile = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(configFile, JSON.stringify(config));

  const left = [];
  await killAtEachStep({
    prepare: () => copyOf(original),
    args: ['serve', '--port', '0', '--config', configFile],
    // The directory, the file's three parts, its name, the commit and the compaction.
    steps: 'DATA/archive|deleting|^compact',
    limit: 7,
    async afterKill(data) {
      const { problems } = await checkDirectory(data);
      expect([problems, await served(data)]).toEqual([[], truth]);
      const stopped = await openStoppedNode(data);
      left.push(
        `${filesOf(data, /^archive/).map((name) => name.slice(-3))} ${(await stopped.chain('main').info()).archivedTo}`,
      );
      await stopped.close();
      const node = await startNode({ data, config, logLevel: 'silent' });
      await eventually(async () => expect((await node.chain().info()).archivedTo).toBe(50)).finally(() =>
        node.close(),
      );
      expect([filesOf(data, /^archive/).length, await served(data)]).toEqual([1, truth]);
    },
  });
  expect(left).toEqual([' 0', 'tmp 0', 'tmp 0', 'tmp 0', 'tmp 0', 'seg 0', 'seg 50']);
}, 180_000);

test('a kill at each step of a rebuild loses nothing, and nothing is served until it is finished', async () => {
  const history = await writeHistory();
  let refusals = 0;
  await killAtEachStep({
    prepare: () => copyOf(history.data),
    args: ['replay', '--rebuild'],
    steps: '^(?!compact).*DATA',
    async afterKill(data) {
      const refusal = await refusalOf(data);
      if (refusal !== null) {
        refusals++;
        expect(refusal).toMatch(/interrupted.*pawl replay --rebuild/);
        await rebuildDirectory(data);
      }
      expect([(await checkDirectory(data)).problems, await served(data)]).toEqual([[], history.served]);
    },
  });
  expect(refusals).toBe(3);
}, 180_000);

test('a kill at each step of a restore leaves nothing that serves, and a second restore succeeds', async () => {
  const history = await writeHistory();
  const backup = join(scratchDirectory(), 'backup');
  const source = await openStoppedNode(history.data);
  await pipeline(backupOf(source), createWriteStream(backup));
  await source.close();
  const kills = await killAtEachStep({
    prepare: () => scratchDirectory(),
    args: ['restore', backup],
    // Until the renames, all that a kill leaves is inside `restoring`, so one step of each kind stands for its like.
    steps: '^(commit|rename|rm) DATA/restoring(?!.*tmp)|write .*\\.0+1-',
    async afterKill(data) {
      expect(await refusalOf(data)).toMatch(/interrupted.*pawl restore|no Pawl data/);
      await restoreBackup(createReadStream(backup), data);
      expect([filesOf(data, /READ-ONLY/), await served(data)]).toEqual([['READ-ONLY'], history.served]);
    },
  });
  expect(kills).toBeGreaterThan(12);
}, 180_000);

test('a kill at each move of a repair is refused until the repair is finished', async () => {
  const history = await writeHistory();
  DAMAGE.removed(join(history.data, 'journal/CURRENT'));
  const kills = await killAtEachStep({
    prepare: () => copyOf(history.data),
    args: ['replay', '--repair'],
    steps: '^rename DATA/(?!repair.tmp/)',
    async afterKill(data) {
      expect(await refusalOf(data)).toMatch(/pawl replay --repair/);
      expect(await repairDirectory(data)).toMatchObject({ outcome: 'repaired', lostTail: null });
      expect([filesOf(data, /^before-repair.*MANIFEST/).length, await served(data)]).toEqual([
        1,
        history.served,
      ]);
    },
  });
  expect(kills).toBe(7);
}, 180_000);
