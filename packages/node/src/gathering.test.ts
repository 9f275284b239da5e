import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gatherer } from '@pawl/actors';
import * as p from '@pawl/protocol';
import { checkDirectory } from '@pawl/recovery';
import { systemClock } from '@pawl/runtime';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import {
  policyFile,
  startNetwork,
  startWitnessed,
  witnessKey,
  witnessSigner,
} from '../../../test/support/witnessing';
import { callWitnessOverHttp } from './call-witness';
import { parseConfig } from './config/load';

const WITNESSED = { witnessed: true };
const notYet = { code: 'not_yet' };
/** Timers and their clock run 20 times as fast, so that timeouts and back-offs pass quickly. */
const fastClock = {
  ...systemClock,
  monotonic: () => performance.now() * 20,
  setTimeout: (callback, ms) => setTimeout(callback, ms / 20),
};

const answer = (status, text, contentType = 'text/plain') => Promise.resolve({ status, text, contentType });
const quorumOf = ({ node }) => node.status().chains[0].witnessed;
const troubleOf = (started, n) => quorumOf(started).witnesses.find(({ name }) => name === `w${n}`).trouble;
const cosignersOf = ({ node }, note) => p.cosigners(note, node.config.chains.main.witnesses.policy);
const finalize = async ({ chain }, body) =>
  expect(await chain.submit(body, { wait: 'finalized', timeoutMs: 20_000 })).toMatchObject({
    status: 'finalized',
  });

test('two of three finalize, the third catches up later, and an idle chain records nothing', async () => {
  const { callWitness, down, standIns, witnesses } = await startNetwork(3);
  down(1, 2, 3);
  const policy = policyFile(2, [1, 2, 3]);
  const started = await startWitnessed(policy, { callWitness, clock: fastClock });
  const { chain, node, data } = started;
  await expect(chain.checkpoint(WITNESSED)).rejects.toMatchObject(notYet);
  standIns.delete(1);
  const { id } = await chain.submit('a', { wait: 'sealed' });
  await eventually(() => expect(quorumOf(started).witnesses[0].txs).toBe(1));
  await expect(chain.proof(id, WITNESSED)).rejects.toMatchObject(notYet);
  expect(chain.progress()).toMatchObject({ safe: 0, finalized: 0 });

  standIns.delete(2);
  await finalize(started, 'a');
  for (const note of [await chain.checkpoint(WITNESSED), await chain.blockLogCheckpoint(WITNESSED)])
    expect(cosignersOf(started, note)).toEqual(['w1', 'w2']);
  expect(await chain.proof(id, WITNESSED)).toContain(await chain.checkpoint(WITNESSED));
  expect(node.status().actors.find(({ actor }) => actor === 'gatherer').error).toBe('witness w3: it is down');

  await node.log.journal.settled();
  const { offset } = node;
  standIns.delete(3);
  await eventually(() =>
    expect(quorumOf(started).witnesses[2]).toEqual({ name: 'w3', txs: 1, blocks: 2, trouble: null }),
  );
  expect(witnesses[2].node.status().witness.logs.map(({ size }) => size)).toEqual([1, 2]);
  expect(node.offset).toBe(offset);

  await started.crash();
  const again = await startWitnessed(policy, { callWitness, data });
  await eventually(() => expect(quorumOf(again).witnesses.map(({ blocks }) => blocks)).toEqual([2, 2, 2]));
  expect(again.node.offset).toBe(offset);

  down(1, 2);
  const later = await again.chain.submit('b', { wait: 'batched' });
  await expect(again.chain.proof(later.id, WITNESSED)).rejects.toThrow('does not cover entry 1 yet');
  await again.node.close();
  expect(await checkDirectory(data)).toMatchObject({ ok: true });
});

test.each(['main', 'main/blocks'])(
  'a block is not final while only the log other than %s has its quorum',
  async (log) => {
    const { callWitness, standIns, witnesses } = await startNetwork(1);
    const started = await startWitnessed(policyFile(1, [1]), { callWitness, clock: fastClock });
    await finalize(started, 'a');
    standIns.set(1, (body) =>
      body.includes(`/${log}\n`) ? answer(503, 'behind') : witnesses[0].node.addCheckpoint(body),
    );
    await started.chain.submit('b');
    await eventually(() =>
      expect(quorumOf(started)).toMatchObject(log === 'main' ? { blocks: 3 } : { txs: 2 }),
    );
    await sleep(50);
    expect(started.chain.progress()).toMatchObject({ safe: 1, finalized: 1 });
    standIns.clear();
    await finalize(started, 'b');
  },
);

test('witnesses of different speeds finalize a chain that never rests, while a third claims to be ahead', async () => {
  const { callWitness, standIns, witnesses } = await startNetwork(2);
  const started = await startWitnessed(policyFile(2, [1, 2, 3]), { callWitness });
  standIns.set(2, (body) => sleep(120).then(() => witnesses[1].node.addCheckpoint(body)));
  standIns.set(3, () => answer(409, `${started.chain.progress().batched}\n`, 'text/x.tlog.size'));
  for (let n = 0; n < 1000 && started.chain.progress().finalized < 20; n++)
    await started.chain.submit(`tx ${n}`, { wait: 'batched' });
  expect(started.chain.progress().finalized).toBeGreaterThanOrEqual(20);
});

test('a round is given up when a stranger has taken a needed witness past its checkpoint', async () => {
  const { callWitness, down, standIns, witnesses } = await startNetwork(2);
  down(3);
  const started = await startWitnessed(policyFile(2, [1, 2, 3]), { callWitness, clock: fastClock });
  const { chain } = started;
  await finalize(started, 'a');
  down(2);
  for (const body of ['b', 'c']) await chain.submit(body, { wait: 'batched' });
  const request = { oldSize: 1, proof: await chain.consistencyProof(1, 3), note: await chain.checkpoint() };
  expect((await witnesses[1].node.addCheckpoint(p.formatAddCheckpoint(request))).status).toBe(200);
  standIns.delete(2);
  await finalize(started, 'c');
});

test('a stranger who wins most races to a needed witness does not stop finality', async () => {
  const { callWitness, down, standIns, witnesses } = await startNetwork(2);
  down(3);
  const started = await startWitnessed(policyFile(2, [1, 2, 3]), { callWitness });
  const { chain } = started;
  const { node: fed } = witnesses[1];
  let calls = 0;
  standIns.set(2, async (body) => {
    if (body.includes('/blocks\n')) return fed.addCheckpoint(body);
    const { index } = await chain.submit(`tx ${++calls}`, { wait: 'batched' });
    if (calls % 8 > 2) {
      const oldSize = fed.status().witness.logs.find(({ origin }) => origin.endsWith('main'))?.size ?? 0;
      const proof = oldSize === 0 ? [] : await chain.consistencyProof(oldSize, index + 1);
      await fed.addCheckpoint(p.formatAddCheckpoint({ oldSize, proof, note: await chain.checkpoint() }));
    }
    return fed.addCheckpoint(body);
  });
  await chain.submit('a');
  await eventually(() => expect(troubleOf(started, 2)).toContain('someone else keeps giving it'));
  await eventually(() => expect(chain.progress().finalized).toBeGreaterThan(30));
});

test('a witness that lies or hangs is never stored, is not hammered, and shows in status', async () => {
  const { callWitness, standIns } = await startNetwork(1);
  const noteOf = (body) => p.parseAddCheckpoint(body).note;
  let flips = 0;
  const lies = [
    [() => new Promise(() => undefined), 'no answer in 10 s'],
    [
      (body) => answer(200, p.cosign(noteOf(body), 'witness.example/w3', witnessSigner(9), 1)),
      'no valid cosignature',
    ],
    [
      (body) =>
        answer(
          200,
          p.cosign(noteOf(body).replace(/\n\d+\n/, '\n99\n'), 'witness.example/w4', witnessSigner(4), 1),
        ),
      'no valid cosignature',
    ],
    [() => answer(409, '99\n', 'text/x.tlog.size'), 'cosigned size 99'],
    [() => answer(409, `${flips++ % 2}\n`, 'text/x.tlog.size'), 'keeps naming another old size'],
    [() => answer(500, `\x1b[2J${'x'.repeat(5000)}`), /^it answered 500: \\u001b\[2Jx{116}…$/],
  ];
  lies.forEach(([lie], i) => standIns.set(i + 2, lie));
  const began = fastClock.monotonic();
  const started = await startWitnessed(policyFile(1, [1, 2, 3, 4, 5, 6, 7]), {
    callWitness,
    clock: fastClock,
  });
  await finalize(started, 'a');
  for (const [i, [, trouble]] of lies.entries())
    await eventually(() => expect(troubleOf(started, i + 2)).toMatch(trouble));
  const { txs, blocks } = started.node.log.durable.of(gatherer, 'main');
  for (const { checkpoint } of [txs, blocks])
    expect(checkpoint.match(/^— witness\S+/gm)).toEqual(['— witness.example/w1']);
  expect(flips).toBeLessThan(20 + (fastClock.monotonic() - began) / 1000);
});

test('over HTTP an endless answer is cut off, and a redirect is not followed', async () => {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    if (request.url === '/moved')
      return response.writeHead(307, { location: '/target', 'retry-after': '7' }).end();
    const pour = () => void response.write('x'.repeat(1 << 20));
    response.on('drain', pour);
    pour();
  }).listen(0, '127.0.0.1');
  onTestEnd(() => (server.closeAllConnections(), server.close()));
  await once(server, 'listening');
  const call = (path) =>
    callWitnessOverHttp(`http://127.0.0.1:${server.address().port}${path}`, '', AbortSignal.timeout(10_000));
  await expect(call('/endless')).rejects.toThrow('its answer is over 65536 bytes');
  expect(await call('/moved')).toMatchObject({ status: 307, retryAfterSeconds: 7 });
  expect(paths).toEqual(['/endless', '/moved']);
});

test('a checkpoint that a stricter policy does not accept is not served, and finalizes nothing', async () => {
  const { callWitness, down, standIns } = await startNetwork(2);
  const first = await startWitnessed(policyFile(1, [1]), { callWitness }, { settlement: { kind: 'manual' } });
  await first.chain.submit('a');
  await eventually(() => expect(quorumOf(first)).toMatchObject({ txs: 1, blocks: 2 }));
  await first.node.close();

  down(2);
  const second = await startWitnessed(policyFile(2, [1, 2]), {
    callWitness,
    data: first.data,
    clock: fastClock,
  });
  await eventually(() => expect(troubleOf(second, 2)).not.toBeNull());
  await expect(second.chain.checkpoint(WITNESSED)).rejects.toMatchObject(notYet);
  await expect(second.chain.blockLogCheckpoint(WITNESSED)).rejects.toMatchObject(notYet);
  await sleep(50);
  expect(second.chain.progress().finalized).toBe(0);
  standIns.clear();
  await finalize(second, 'a');
  expect(cosignersOf(second, await second.chain.checkpoint(WITNESSED))).toEqual(['w1', 'w2']);
});

test('after a change from local to quorum, a block that only the clock would finalize waits', async () => {
  const { callWitness, down, standIns } = await startNetwork(1);
  const local = { witnesses: null, settlement: { finalizeAfterMs: 3_600_000 } };
  const first = await startWitnessed('', {}, local);
  await first.chain.submit('a', { wait: 'safe' });
  expect(first.node.status().actors.map(({ actor }) => actor)).not.toContain('gatherer');
  await expect(first.chain.checkpoint(WITNESSED)).rejects.toThrow('gives it no witnesses');
  await first.node.close();
  down(1);
  const clock = { ...fastClock, now: () => Date.now() + 7_200_000 };
  const second = await startWitnessed(policyFile(1, [1]), { callWitness, data: first.data, clock });
  await eventually(() => expect(troubleOf(second, 1)).not.toBeNull());
  expect(second.chain.progress().finalized).toBe(0);
  standIns.clear();
  await finalize(second, 'a');
});

test('a bad policy is refused with its file and line', () => {
  const file = join(scratchDirectory(), 'policy.txt');
  const load = (text) => () => {
    if (text !== null) writeFileSync(file, text);
    return parseConfig({ chains: { main: { witnesses: { policy: file } } } });
  };
  const line = `witness a ${witnessKey(1)}`;
  expect(load(null)).toThrow(`${file}: ENOENT`);
  expect(load(`${line} http://a\nquorum b`)).toThrow(`${file}: line 2 of the policy`);
  expect(load(`\uFEFF# ours\r\n${line}\r\nquorum a`)).toThrow(
    `${file}: line 2 of the policy: the witness a needs an http`,
  );
  expect(load(`${line} http://me:secret@a\nquorum a`)).toThrow(/^(?!.*secret).*line 1 .* no credentials/);
  expect(load(`${line} http://a\n\nquorum none`)).toThrow('line 3 of the policy: a chain needs a quorum');
  expect(load(`\uFEFF${line} http://a\r\nquorum a`)().chains.main.witnesses.policy.witnesses).toHaveLength(1);
  expect(() => parseConfig({ chains: { main: { settlement: { kind: 'quorum' } } } })).toThrow(
    'needs witnesses.policy',
  );
});
