import { readFileSync } from 'node:fs';
import { MAX_TX_BYTES, signBatch, toBase64, toUtf8, txId, VerificationError } from '@pawl/protocol';
import { systemClock } from '@pawl/runtime';
import { caughtUp, keyOfChain, startLiar, startMirror, startServed } from '../../../../test/support/mirrors';
import { TEST_SIGNER } from '../../../../test/support/node';
import { policyFile, startNetwork } from '../../../../test/support/witnessing';
import { connect } from '../connect';
import { verifyExport } from './verify';

const KEY = keyOfChain();
const NEVER_MS = 600_000;
const MARCH = { from: '2020-03', to: '2020-04' };

/** Two batches share a time, and two lie on the first moment of a month. March is the indexes from 2 up to 7. */
const BATCHES = [
  ['2020-02-29T23:59:59.999Z', ['secret of February', 'b']],
  ['2020-03-01T00:00:00.000Z', ['c', '{"who":"é\ufffd"}', Uint8Array.of(0xff)]],
  ['2020-03-15T12:00:00.000Z', ['f']],
  ['2020-03-15T12:00:00.000Z', ['g']],
  ['2020-04-01T00:00:00.000Z', ['secret of April', 'i']],
];
const TIMES = BATCHES.flatMap(([time, bodies]) => bodies.map(() => time));

async function startChain(batches = BATCHES, { main = {}, config = {}, ...options } = {}) {
  let now = Date.parse('2020-01-01');
  const served = await startServed({
    ...options,
    clock: { ...systemClock, now: () => now },
    config: { ...config, chains: { main: { batch: { maxDelayMs: NEVER_MS }, ...main } } },
  });
  async function sign(time, bodies) {
    now = Date.parse(time);
    await served.chain.submitMany(bodies);
    await served.chain.flush();
  }
  for (const [time, bodies] of batches) await sign(time, bodies);
  return { ...served, sign };
}

async function exported({ url }, range = {}, trust = { verifierKey: KEY }) {
  let text = '';
  await connect({ url, ...trust }).export((lines) => (text += lines), range);
  return text.trimEnd().split('\n');
}

const txsIn = (lines) => lines.map((line) => JSON.parse(line)).filter(({ type }) => type === 'tx');
const indexes = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);

/** The first and the last line that the failure names. */
async function blamed(lines, ...rest) {
  const error = await verifyExport(lines, KEY, ...rest).catch((error) => error);
  expect(error).toBeInstanceOf(VerificationError);
  const [, first, last = first] = /^lines? (\d+)(?: to (\d+))?:/.exec(error.message);
  return [Number(first), Number(last)];
}

describe('an export', () => {
  it('holds any range of indexes, and claims only the time that it is complete for', async () => {
    const node = await startChain();
    for (const from of [0, 1, 2, 6, 9])
      for (const to of [0, 1, 2, 4, 7, 9].filter((to) => to >= from)) {
        const lines = await exported(node, { from, to });
        expect(txsIn(lines)).toMatchObject(indexes(from, to).map((index) => ({ index, time: TIMES[index] })));
        expect(await verifyExport(lines, KEY, { from, to })).toMatchObject({
          start: from,
          end: to,
          completeAfter: from === 0 ? null : Date.parse(TIMES[from - 1]),
          completeBefore: Date.parse(TIMES[Math.min(to, 8)]),
        });
      }
  });

  it('holds a range of time with its first moment, without its last, and without its neighbours', async () => {
    const node = await startChain();
    const march = await exported(node, MARCH);
    expect(txsIn(march).map(({ index }) => index)).toEqual(indexes(2, 7));
    for (const body of ['secret of February', 'secret of April'])
      for (const trace of [body, txId(body)]) expect(march.join()).not.toContain(trace);

    for (const [from, to, start, end] of [
      ['2020-03-15T12:00:00Z', '2020-03-15T12:00:00.001Z', 5, 7],
      ['2020-03-02', '2020-03-15', 5, 5],
      ['2019-01', '2019-02', 0, 0],
      ['2020-01-15', '2020-02', 0, 0],
      [3, new Date('2020-03-02'), 3, 5],
      ['2020-04', undefined, 7, 9],
    ])
      expect(await verifyExport(await exported(node, { from, to }), KEY, { from, to })).toMatchObject({
        start,
        end,
      });

    const client = connect({ url: node.url });
    const answer = { index: 5, batch: 3, timestamp: Date.parse(TIMES[5]) };
    expect(await node.chain.indexAt('2020-03-02')).toEqual(answer);
    expect(await client.indexAt(new Date(TIMES[5]))).toEqual(answer);
    expect(await client.indexAt('2020-05')).toEqual({ index: 9, batch: null, timestamp: null });
  });

  it('is refused for a range that no signature closes, and waits for one that is on its way', async () => {
    const node = await startChain([]);
    expect(await verifyExport(await exported(node), KEY)).toMatchObject({
      start: 0,
      end: 0,
      firstTime: null,
    });
    await node.sign('2020-03-02', ['a']);
    for (const [range, code, cause] of [
      [MARCH, 'not_yet', 'Submit any new transaction'],
      [{ to: '9000-01' }, 'not_yet', 'is in the future'],
      [{ from: '2020-04' }, 'not_yet', 'cannot start there'],
      [{ to: 2 }, 'not_yet', 'has only 1'],
      [{ from: 1, to: '2020-03' }, 'invalid', 'after its end'],
      [{ from: -1 }, 'invalid', 'whole number'],
    ])
      await expect(exported(node, range)).rejects.toMatchObject({
        code,
        detail: expect.stringContaining(cause),
      });

    await node.chain.submit('b');
    await expect(exported(node, { timeoutMs: 0 })).rejects.toThrow('from index 1 on are not signed yet');
    const onRetry = () => void node.sign('2020-04-02', ['b']);
    expect(txsIn(await exported(node, MARCH, { onRetry }))).toMatchObject([{ body: 'a' }]);
  });

  it('waits a little for the transaction that proves a recent time past', async () => {
    const node = await startChain([]);
    await node.sign('2020-03-02', ['a']);
    const to = new Date();
    let signing;
    const onRetry = () => void (signing ??= node.sign(new Date(+to + 1).toISOString(), ['b']));
    expect(txsIn(await exported(node, { to }, { onRetry }))).toMatchObject([{ body: 'a' }]);
  });

  it('gives back the exact bytes of every body, across pages and tiles, and is safe on a terminal', async () => {
    const odd = ['\ufeffbom', '\0\x1b[2J\x9b\u202e\u2028\r\n', '\\"\\', Buffer.from('eda080', 'hex')];
    const bodies = [...indexes(0, 5600).map(String), ...odd, Buffer.alloc(MAX_TX_BYTES, 1)];
    const node = await startChain([['2020-03-01', bodies]], { main: { maxTxBytes: MAX_TX_BYTES } });
    const lines = await exported(node, { from: 513 });
    expect(txsIn(lines).map(({ body, base64 }) => base64 ?? toBase64(toUtf8(body)))).toEqual(
      bodies.slice(513).map((body) => Buffer.from(body).toString('base64')),
    );
    expect(lines.join('')).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
  });

  it('is the same from a mirror, and fails if the node sends what it did not sign', async () => {
    const node = await startChain();
    const mirror = await startMirror(node.url);
    await caughtUp(mirror, node);
    expect(await exported(mirror, MARCH)).toEqual(await exported(node, MARCH));

    for (const [path, lie, cause] of [
      ['/txs', (body) => body.fill('x', 4, 5), 'not what batch 2 signed'],
      ['/txs', () => '', 'withholds transaction 2'],
      ['/index', (body) => `${body}`.replace('"index":7', '"index":6'), 'may leave out'],
    ]) {
      const url = await startLiar(node.url, (asked, body) => (asked.startsWith(path) ? lie(body) : body));
      await expect(exported({ url }, MARCH)).rejects.toThrow(cause);
    }
  });

  it('carries the cosignatures that a policy asks for, and waits for them', async () => {
    const { callWitness, down } = await startNetwork(2);
    const file = policyFile(2, [1, 2]);
    const config = { origin: 'log.example' };
    const node = await startChain(BATCHES, { callWitness, config, main: { witnesses: { policy: file } } });
    const { verifierKey } = await node.chain.info();
    const trust = { verifierKey, policy: readFileSync(file, 'utf8') };
    await exported(node, {}, trust);

    const early = { from: 1, to: 3 };
    const lines = await exported(node, early, trust);
    expect((await verifyExport(lines, trust, early)).checkpoint).toMatch(/^log.example\/main\n9\n/);
    const stripped = lines.with(-1, lines.at(-1).replace(/— witness.example\/w2 [^\\]+\\n/, ''));
    await expect(verifyExport(stripped, trust)).rejects.toThrow('only w1 cosigned');
    const plain = await exported(node, early, { verifierKey });
    await expect(verifyExport(plain, trust)).rejects.toThrow('no witness of the policy');
    const footer = { ...JSON.parse(plain.at(-1)), checkpoint: JSON.parse(lines.at(-1)).checkpoint };
    await expect(verifyExport(plain.with(-1, JSON.stringify(footer)), trust)).rejects.toThrow(
      'the proof must have',
    );

    down(2);
    await node.sign('2020-05-02', ['unwitnessed']);
    expect(txsIn(await exported(node, { to: 9 }, trust))).toHaveLength(9);
    await expect(exported(node, { to: '2020-05', timeoutMs: 0 }, trust)).rejects.toThrow(
      'no witnessed checkpoint',
    );
  });
});

describe('the verifier', () => {
  const RANGES = [MARCH, { from: 3, to: 8 }, { from: 3, to: 3 }, {}];
  const made = new Map();
  beforeAll(async () => {
    const node = await startChain();
    for (const range of RANGES) made.set(range, await exported(node, range));
  });

  const changed = (value) => {
    if (typeof value === 'number') return [value + 1, value - 1, String(value)];
    if (typeof value === 'string')
      return [value.replace(/\w/, (char) => (char === '1' ? '2' : '1')), `${value} `];
    return [[...value, txId('more')], ...value.map((_, i) => value.with(i, txId('other')))];
  };

  it.each(RANGES)(
    'names a line of %j that was left out, repeated, moved or changed in any field',
    async (range) => {
      const lines = made.get(range);
      for (const [at, text] of lines.entries()) {
        const number = at + 1;
        expect((await blamed(lines.toSpliced(at, 1)))[0]).toBe(number);
        expect((await blamed(lines.slice(0, at)))[0]).toBe(number);
        expect((await blamed(lines.toSpliced(at, 0, text)))[0]).toBe(number + 1);
        if (at > 0) expect((await blamed(lines.toSpliced(at - 1, 2, text, lines[at - 1])))[0]).toBe(at);

        const line = JSON.parse(text);
        for (const [field, value] of [...Object.entries(line), ['approved', 0]])
          for (const other of field in line ? [...changed(value), undefined] : [true]) {
            const [first, last] = await blamed(lines.with(at, JSON.stringify({ ...line, [field]: other })));
            // A wrong range shows only at the line that contradicts it.
            if (field in line && line.type === 'header') continue;
            expect([field, first <= number, number <= last]).toEqual([field, true, true]);
          }
      }
    },
  );

  it('refuses a line that would tell another reader something else', async () => {
    const lines = made.get(MARCH);
    const forged = (at, from, to) => verifyExport(lines.with(at, lines[at].replace(from, to)), KEY);
    await expect(forged(3, '{', '{"body":"forged",')).rejects.toThrow('line 4: a field is there twice');
    await expect(forged(3, '"body":"c"', '"base64":"Yw=="')).rejects.toThrow('line 4: this body is text');
    await expect(forged(4, '\ufffd', '\\ud800')).rejects.toThrow('line 5: "body" is missing or malformed');
    await expect(forged(5, '{', '{"body":"forged",')).rejects.toThrow(
      'line 6: nothing signs the field "body"',
    );
    const rehashed = JSON.stringify({ ...JSON.parse(lines[3]), body: 'x', id: txId('x') });
    expect(await blamed(lines.with(3, rehashed))).toEqual([4, 6]);
    await expect(verifyExport(lines, keyOfChain('other'))).rejects.toThrow('the key is of example.com/other');
  });

  it('takes no other range for the one that is expected, even with all its proofs made anew', async () => {
    const node = await startChain();
    for (const [from, to, cause] of [
      [3, 7, 'leaves out transaction 2'],
      [5, 7, 'leaves out transaction 4'],
      [2, 6, 'may leave out what was signed from 2020-03-15T12:00:00.000Z on'],
      [2, 4, 'may leave out'],
      [1, 7, 'also holds transaction 1'],
      [2, 8, 'also holds transaction 7'],
    ]) {
      const lines = await exported(node, { from, to });
      await expect(verifyExport(lines, KEY, MARCH)).rejects.toThrow(cause);
      await expect(verifyExport(lines, KEY, { from: 2, to: 7 })).rejects.toThrow(
        /does not (start|end) at index/,
      );
    }

    // An older checkpoint makes the chain seem to end with the file.
    const { checkpoint } = await node.chain.batch(3);
    const footer = JSON.stringify({ type: 'footer', toBatch: [], toCheckpoint: [], checkpoint });
    const cut = (await exported(node, { from: 2, to: 6 })).toSpliced(-2, 2, footer);
    await expect(verifyExport(cut, KEY, MARCH)).rejects.toThrow('may leave out');
  });

  it('needs the batch after the range, even if the footer is made to do without it', async () => {
    const lines = made.get(MARCH);
    const footer = JSON.parse(lines.at(-1));
    const without = JSON.stringify({ ...footer, toBatch: [], toCheckpoint: footer.toBatch });
    await expect(verifyExport(lines.toSpliced(-2, 2, without), KEY)).rejects.toThrow('batch 5 is missing');
  });

  it('refuses a batch that the operator dated before its parent', async () => {
    const lines = made.get(MARCH);
    const batch = signBatch('example.com/main', { ...JSON.parse(lines.at(-2)), timestamp: 1 }, TEST_SIGNER);
    const line = JSON.stringify({ type: 'batch', ...batch, checkpoint: undefined });
    await expect(verifyExport(lines.with(-2, line), KEY)).rejects.toThrow('older than its parent');
  });

  it('takes a whole text as it was saved, and counts its lines as an editor does', async () => {
    const lines = made.get(MARCH);
    const saved = (kept) => `\ufeff${kept.join('\r\n\r\n')}\r\n\r\n`;
    expect(await verifyExport(saved(lines), KEY)).toEqual(await verifyExport(lines, KEY));
    expect(await blamed(saved(lines.toSpliced(3, 1)))).toEqual([7, 7]);
  });
});
