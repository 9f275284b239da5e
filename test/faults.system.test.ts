import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'pawl/client';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { asRoot } from './support/power-cut-disk';
import { runPawl, startServer } from './support/process';

/** Four writers that go on until the node refuses or is gone, and remember what it acknowledged. */
function write(server, bodyBytes = 100) {
  const acknowledged = new Map();
  const refusals = [];
  let stopped = false;
  const writers = [0, 1, 2, 3].map(async (writer) => {
    for (let i = 0; !stopped; i++) {
      const body = `${writer} ${i} `.padEnd(bodyBytes, 'x');
      const answer = await fetch(`${server.url}/v1/chains/main/txs`, { method: 'POST', body })
        .then((response) => response.json())
        .catch(() => null);
      if (answer?.index === undefined) return void (answer && refusals.push(answer));
      acknowledged.set(body, answer.index);
    }
  });
  const ended = Promise.all(writers);
  const reach = (count) => eventually(() => expect(acknowledged.size).toBeGreaterThanOrEqual(count));
  return { acknowledged, refusals, ended, reach, stop: () => ((stopped = true), ended) };
}

async function expectWhole(data, acknowledged) {
  const server = await startServer({ data });
  const chain = connect({ url: server.url });
  const again = await chain.submitMany([...acknowledged.keys()]);
  expect(again).toMatchObject([...acknowledged.values()].map((index) => ({ index, duplicate: true })));
  expect(await chain.submit('after the fault', { wait: 'finalized' })).toMatchObject({ status: 'finalized' });
  expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
  expect(await runPawl(['replay', '--data', data])).toMatchObject({ code: 0 });
}

async function expectLoudStop(server, load, cause) {
  const { code, stderr } = await server.finished;
  await load.ended;
  expect(code).toBe(1);
  expect(stderr).toMatch(/journal could not be written/);
  expect(stderr).toMatch(cause);
  expect(load.refusals.filter(({ status }) => status !== 503)).toEqual([]);
}

test('on a full disk the node stops and says why, and is whole once there is room', async () => {
  const disk = scratchDirectory();
  asRoot('mount', '-t', 'tmpfs', '-o', 'size=64m', 'tmpfs', disk);
  onTestEnd(() => asRoot('umount', disk));
  writeFileSync(join(disk, 'ballast'), Buffer.alloc(40 << 20));
  const server = await startServer({ data: join(disk, 'data') });
  const load = write(server, 100_000);

  await expectLoudStop(server, load, /No space left/i);
  expect(load.acknowledged.size).toBeGreaterThan(10);
  const stillFull = await runPawl(['serve', '--data', server.data, '--port', '0']);
  expect(stillFull).toMatchObject({ code: 1, stderr: expect.stringMatching(/No space left/i) });

  asRoot('mount', '-o', 'remount,size=256m', disk);
  rmSync(join(disk, 'ballast'));
  await expectWhole(server.data, load.acknowledged);
});

const currentLog = (data) =>
  join(
    'journal',
    readdirSync(join(data, 'journal')).findLast((name) => name.endsWith('.log')),
  );

test.each([
  ['a write to the log', 'write', currentLog],
  ['a sync of the log', 'fdatasync', currentLog],
  ['a write to the high-water file', 'pwrite64', () => 'high-water'],
  ['a sync of the high-water file', 'fdatasync', () => 'high-water'],
])('after one EIO on %s the node stops and says why, and recovers whole', async (_, call, fileIn) => {
  const server = await startServer();
  const load = write(server);
  await load.reach(20);

  // Only the first such call of a thread fails, so a node that tried again would get through.
  const file = join(server.data, fileIn(server.data));
  const inject = ['-e', `trace=${call}`, '-e', `inject=${call}:error=EIO:when=1`, '-P', file];
  const tracer = spawn('strace', ['-f', '-o', '/dev/null', ...inject, '-p', String(server.child.pid)]);
  onTestEnd(() => tracer.kill());
  await once(tracer, 'spawn');

  await expectLoudStop(server, load, /EIO|Input\/output error/);
  await expectWhole(server.data, load.acknowledged);
});

test('a frozen node keeps its directory from a second process, and goes on when it wakes', async () => {
  const server = await startServer();
  const load = write(server);
  await load.reach(20);
  server.child.kill('SIGSTOP');
  for (const command of [
    ['serve', '--port', '0'],
    ['replay', '--rebuild'],
    ['replay', '--repair'],
  ]) {
    expect(await runPawl([...command, '--data', server.data])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('in use'),
    });
  }
  await sleep(1000);
  server.child.kill('SIGCONT');

  await load.reach(load.acknowledged.size + 50);
  await load.stop();
  expect(load.refusals).toEqual([]);
  await server.kill('SIGKILL');
  await expectWhole(server.data, load.acknowledged);
});
