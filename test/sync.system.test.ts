import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { startServer } from './support/process';

interface Call {
  name: string;
  file: string;
  text: string;
  /** Line numbers in the trace, which orders the calls of all threads. */
  began: number;
  ended: number;
}

function parseTrace(trace: string): Call[] {
  const calls = [];
  const unfinished = new Map();
  trace.split('\n').forEach((text, line) => {
    const [, thread, name, file] = /^(\d+) +(?:(\w+)\(\d+<(.*?)>[,) ])?/.exec(text) ?? [];
    if (name) {
      const call = { name, file, text, began: line, ended: line };
      calls.push(call);
      if (text.endsWith('<unfinished ...>')) unfinished.set(thread, Object.assign(call, { ended: Infinity }));
    } else if (text.includes('resumed>') && unfinished.has(thread)) unfinished.get(thread).ended = line;
  });
  return calls;
}

async function traceServer(use: (chainUrl: string) => Promise<void>): Promise<Call[]> {
  const output = join(scratchDirectory(), 'trace');
  const wrapper = [
    'strace',
    '-f',
    '--seccomp-bpf',
    '-y',
    '-s',
    '4000',
    '-o',
    output,
    '-e',
    'trace=write,writev,pwrite64,fdatasync,fsync',
  ];
  const server = await startServer({ wrapper });
  const { pid } = server.child;
  const node = Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
  const stop = async () => {
    if (server.child.exitCode === null) process.kill(node, 'SIGTERM');
    await server.finished;
  };
  onTestEnd(stop);
  await use(`${server.url}/v1/chains/main`);
  await stop();
  return parseTrace(readFileSync(output, 'utf8'));
}

const isSync = ({ name }) => name.endsWith('sync');
const isLog = ({ file }) => /journal\/\d+\.log/.test(file);
const answerWith = (calls, text) =>
  calls.find((call) => call.file.startsWith('socket:') && call.text.includes(text));
const syncedBetween = (calls, file, write, answer) =>
  calls.some(
    (call) =>
      isSync(call) && call.file.startsWith(file) && call.began > write.ended && call.ended < answer.began,
  );

test('the log that holds a transaction is synced before its answer, also as the log rotates', async () => {
  const sent = [];
  const calls = await traceServer(async (url) => {
    const post = async (body) => (await fetch(`${url}/txs`, { method: 'POST', body })).json();
    for (let round = 0; round < 60; round++) {
      // Twice over, in case a block header of the log falls inside one copy.
      const markers = [0, 1, 2].map((i) => `marker-${round}-${i}.`);
      // Enough bytes to fill the write buffer, which begins a new log.
      await Promise.all(Array.from({ length: 16 }, (_, i) => post(`${round} ${i}`.padEnd(131_072))));
      for (const marker of markers) sent.push({ marker, ...(await post(marker.repeat(2))) });
    }
  });

  const logs = new Set();
  const unsynced = sent.filter(({ id, marker }) => {
    const answer = answerWith(calls, id);
    const write = calls.find((call) => isLog(call) && call.text.includes(marker));
    logs.add(write.file);
    return !syncedBetween(calls, write.file, write, answer);
  });
  expect(unsynced).toEqual([]);
  expect(logs.size).toBeGreaterThan(1);
});

test('the high-water file is synced before a signature is shown', async () => {
  let batch;
  const calls = await traceServer(async (url) => {
    await fetch(`${url}/txs`, { method: 'POST', body: 'hello' });
    do batch = await (await fetch(`${url}/batches/latest`)).json();
    while (batch.number === 0);
  });
  const write = calls.find((call) => isLog(call) && call.text.includes(batch.hash));
  const answer = answerWith(calls, batch.hash);
  const mark = calls.find(
    (call) => call.file.endsWith('high-water') && !isSync(call) && call.began > write.ended,
  );
  expect(syncedBetween(calls, write.file, write, mark)).toBe(true);
  expect(syncedBetween(calls, mark.file, mark, answer)).toBe(true);
});
