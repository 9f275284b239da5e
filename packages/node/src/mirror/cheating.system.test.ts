// An operator that runs a real node, and changes what its app, its inbox or its state tree gives.
import { readFileSync } from 'node:fs';
import { runTreesInPlace } from '@pawl/actors';
import { inProcessRunner } from '@pawl/app-host';
import { connect } from '@pawl/client';
import { checkEvidence, parseVerifierKey } from '@pawl/protocol';
import { eventually } from '../../../../test/support/eventually';
import { caughtUp, keyOfChain, startLiar, startMirror, startServed } from '../../../../test/support/mirrors';
import { runPawl } from '../../../../test/support/process';
import { policyFile, witnessSigner } from '../../../../test/support/witnessing';

const app = {
  name: 'bank',
  version: '1',
  async execute(tx, ctx) {
    const [verb, word] = tx.text().split(' ');
    const ref = { chain: 'east', block: Number(word), logIndex: 0 };
    if (verb === 'emit') return ctx.emit('deposit', word);
    if (verb === 'take') return ctx.consume(ref);
    if (verb === 'try')
      return ctx.consume(ref).then(
        ({ data }) => data,
        () => 'later',
      );
    if (verb === 'tell') return ctx.consume(ref).catch(({ code }) => code);
    if (verb === 'note') return ctx.consume(ref).catch(({ code }) => ctx.set('why', code));
    ctx.set(`paid/${word}`, 10);
    return 'paid';
  },
  onLog: ({ data }, ctx) => ctx.set(`got/${data}`, true),
};
const apps = { bank: app };
const QUICK = { app: 'bank', block: { timeMs: 10 }, batch: { maxDelayMs: 0 } };
const INBOX = [{ chain: 'east', topic: 'deposit' }];

/** An operator whose blocks are final once one executing mirror has cosigned them. `cheat` may change all of it later. */
async function startPair({ inbox = INBOX } = {}) {
  const cheat = { results: (text) => text, storage: {}, root: (root) => root, withholds: false };
  const policy = policyFile(1, [1]);
  let witness = null;
  const trees = runTreesInPlace();
  const main = {
    ...QUICK,
    inbox,
    stateRoots: { everyMs: 0 },
    witnesses: { policy },
    settlement: { kind: 'quorum' },
  };
  const operator = await startServed({
    config: { chains: { main, east: QUICK } },
    treeRunner: { ...trees, run: async (job) => cheat.root(await trees.run(job)) },
    callWitness: async (_, body) => witness.addCheckpoint(body),
    async startRunner(options) {
      const storage = new Proxy(options.storage, { get: (own, name) => cheat.storage[name] ?? own[name] });
      const runner = inProcessRunner(app, storage, options);
      async function execute(run) {
        const { results, stop } = await runner.execute(run);
        return { results: Buffer.from(cheat.results(Buffer.from(results).toString())), stop };
      }
      return { ...runner, execute };
    },
  });
  const url = await startLiar(operator.url, (path) =>
    cheat.withholds && path.startsWith('/txs') ? '' : undefined,
  );
  const east = { mirror: { url: operator.url, verifierKey: keyOfChain('east'), pollMs: 50 } };
  const options = {
    apps,
    main: { app: 'bank', inbox: INBOX, witnesses: { policy } },
    witnessSigner: witnessSigner(1),
    config: { witness: { name: 'witness.example/w1' }, chains: { east } },
  };
  const mirror = await startMirror(url, options);
  witness = mirror.node;
  const send = (body, wait = 'sealed', chain = 'main') => operator.node.chain(chain).submit(body, { wait });
  return {
    operator,
    mirror,
    cheat,
    send,
    policy,
    restart: (more) => startMirror(url, { ...options, data: mirror.data, ...more }),
  };
}

/** The first block that the mirror lacks must not be final, even once the witness has been asked again. */
async function expectNotFinal({ operator, mirror }) {
  await eventually(() =>
    expect(operator.node.status().chains[0].witnessed.witnesses[0].trouble).toMatch(/mirror/),
  );
  const { localFinalized, localUnsafe } = operator.chain.headsNow();
  expect(localFinalized.number).toBeLessThanOrEqual(mirror.chain.headsNow().localFinalized.number);
  expect(localFinalized.number).toBeLessThan(localUnsafe.number);
}

const reverted = (code) => (text) =>
  text.replace(
    /\{"code":null(.*)"succeeded","output":"paid"\}\t.*/,
    `{"code":"${code}"$1"reverted","output":null}\t"forged"`,
  );

const CHEATS = {
  'a changed receipt': [
    'receipt',
    /the result \{"output":"kept"\}, and the app gives \{"output":"paid"\}$/,
    ({ cheat, send }) => (
      (cheat.results = (text) => text.replace('"output":"paid"', '"output":"kept"')),
      send('pay bob')
    ),
  ],
  'a changed diff': [
    'diff',
    /has 99 for the key "paid\/bob", and the app writes 10/,
    ({ cheat, send }) => ((cheat.results = (text) => text.replace('\t10', '\t99')), send('pay bob')),
  ],
  'a key that the app never wrote': [
    'diff',
    /has 1 for the key "extra", and the app writes nothing/,
    ({ cheat, send }) => (
      (cheat.results = (text) => text.replace('\t10', '\t10\t"extra"\t1')),
      send('pay bob')
    ),
  ],
  'a wrong state root': [
    'root',
    /the state root (ab){32}, and its diffs give/,
    ({ cheat, send }) => ((cheat.root = () => 'ab'.repeat(32)), send('pay bob')),
  ],
  'a forged timeout': [
    'receipt',
    /"code":"timeout"/,
    ({ cheat, send }) => ((cheat.results = reverted('timeout')), send('pay bob')),
  ],
  'a not_yet that the app never asked for': [
    'receipt',
    /"code":"not_yet"/,
    ({ cheat, send }) => ((cheat.results = reverted('not_yet')), send('pay bob')),
  ],
  'a forged delivery': [
    'receipt',
    /the result \{"consumed":\[\{"block"/,
    ({ cheat, send }) => (
      (cheat.storage.readLog = async () => ({ topic: 'deposit', data: 'forged' })),
      send('emit 5', 'sealed', 'east')
    ),
  ],
  'a consumed log that does not exist': [
    'receipt',
    /and the app gives \{"code":"no_such_log"/,
    ({ cheat, send }) => (
      (cheat.storage.readLog = async () => ({ topic: 'deposit', data: 'forged' })),
      send('take 0')
    ),
  ],
  // The operator voids the first of two deliveries, and then says that the second is the next.
  'a skipped delivery': [
    'receipt',
    /the result \{"code":null.*and the app gives \{"code":"app"/,
    async ({ cheat, operator }) => {
      cheat.storage.searchDueLog = async ({ upTo }) => (upTo.logIndex === 0 ? 'none' : 'this');
      await operator.node.chain('east').submitMany(['emit 1', 'emit 2']);
    },
  ],
};

test.each(Object.keys(CHEATS))('%s is never finalized, and leaves what the operator signed', async (name) => {
  const [kind, finding, act] = CHEATS[name];
  const pair = await startPair();
  expect(await pair.send('pay alice', 'finalized')).toMatchObject({ status: 'finalized' });
  await act(pair);

  const { mirror } = pair;
  await eventually(() =>
    expect(mirror.mirror().halted).toEqual({
      finding: expect.stringMatching(finding),
      evidence: expect.any(String),
    }),
  );
  const evidence = JSON.parse(readFileSync(mirror.mirror().halted.evidence, 'utf8'));
  expect(evidence.exhibit.kind).toBe(kind);
  expect(checkEvidence(evidence, parseVerifierKey(keyOfChain()))).toMatchObject({ isProof: false });
  await expectNotFinal(pair);
  if (kind !== 'root')
    expect((await mirror.chain.listState({ prefix: 'paid/' })).entries).toEqual([
      { key: 'paid/alice', value: 10 },
    ]);
});

test('pawl verify confirms the evidence and refuses an edit, and accept lets one revert stand', async () => {
  const { mirror, operator, cheat, send, restart } = await startPair();
  cheat.results = reverted('timeout');
  const { index } = await send('pay bob');
  await eventually(() => expect(mirror.mirror().halted?.evidence).toEqual(expect.any(String)));
  const file = mirror.mirror().halted.evidence;
  const verify = (key) => runPawl(['verify', '--evidence', file, '--key', key]);
  expect(await verify(keyOfChain())).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(
      `confirmed: example.com/main has signed this receipt for transaction ${index}`,
    ),
  });
  expect(await verify(keyOfChain('east'))).toMatchObject({ code: 1 });
  const status = await runPawl(['status', '--url', mirror.url]);
  expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining(`The evidence is in ${file}`) });

  const evidence = JSON.parse(readFileSync(file, 'utf8'));
  // An index that is only equal once it is converted must not turn a true receipt into a misplaced one.
  const asText = { ...evidence, exhibit: { ...evidence.exhibit, index: String(index) } };
  expect(() => checkEvidence(asText, parseVerifierKey(keyOfChain()))).toThrow('not a whole number');
  evidence.exhibit.receipt.code = 'app';
  expect(() => checkEvidence(evidence, parseVerifierKey(keyOfChain()))).toThrow('does not put this entry');

  await mirror.node.close();
  const again = await restart({ mirror: { accept: [index] } });
  await caughtUp(again, operator);
  expect(again.mirror()).toMatchObject({ halted: null, excused: { accepted: 1 } });
});

test('data that is withheld is never finalized, and accuses nobody', async () => {
  const pair = await startPair();
  await pair.send('pay alice', 'finalized');
  pair.cheat.withholds = true;
  const { id } = await pair.send('pay bob');
  await expectNotFinal(pair);
  expect(pair.mirror.mirror()).toMatchObject({
    halted: null,
    sources: [{ trouble: expect.stringContaining('it withholds transaction') }],
  });

  pair.cheat.withholds = false;
  // Through the mirror, which copies the cosigned checkpoints too.
  const client = connect({
    url: pair.mirror.url,
    verifierKey: keyOfChain(),
    policy: readFileSync(pair.policy, 'utf8'),
  });
  await eventually(async () =>
    expect(await client.tx(id, { wait: 'finalized' })).toMatchObject({ status: 'finalized' }),
  );
});

test("an inbox that is not the mirror's own is never finalized", async () => {
  const pair = await startPair({ inbox: [{ chain: 'east', topic: 'deposit', fromBlock: 5 }] });
  await eventually(() =>
    expect(pair.mirror.mirror()).toMatchObject({
      halted: null,
      waiting: expect.stringContaining('"fromBlock":5'),
    }),
  );
  await expectNotFinal(pair);
});

test('a mirror waits for a source chain that it lacks, and agrees with every honest answer of consume', async () => {
  const pair = await startPair();
  const { operator, send, restart, mirror } = pair;
  await send('pay alice', 'finalized');
  await mirror.node.close();
  // Block 1 of east has a log and block 2 has none. Each is asked for before it exists, and after.
  for (const body of ['take 1', 'try 1', 'note 1', 'note 2', 'take 99'])
    await send(`${body} early`, 'executed');
  await send('emit 7', 'sealed', 'east');
  await send('pay carol', 'sealed', 'east');
  await operator.chain.flush();
  for (const body of ['take 1', 'try 1', 'take 2', 'take 0']) await send(`${body} late`);
  await eventually(async () => expect((await operator.chain.state('got/7')).value).toBe(true));
  expect((await operator.chain.state('why')).value).toBe('not_yet');

  const again = await restart();
  await caughtUp(again, operator);
  expect(await again.chain.listState()).toMatchObject({
    entries: (await operator.chain.listState()).entries,
  });

  const main = { app: 'bank', inbox: INBOX };
  const east = { mirror: { url: await startLiar(operator.url, () => ''), verifierKey: keyOfChain('east') } };
  const blind = await startMirror(operator.url, { apps, main, config: { chains: { east } } });
  await eventually(() =>
    expect(blind.mirror().waiting).toContain('of "east", which this node does not have yet'),
  );
  expect(blind.mirror().halted).toBeNull();
});

test.each([
  ['reverts', 'take 1', { code: 'no_such_log' }],
  ['says so in its output', 'tell 1', { output: 'no_such_log' }],
  ['asked for a block that is still to come', 'tell 999', { output: 'no_such_log' }],
  ['says so only in its writes', 'note 1', { code: null, output: null }],
])(
  'a transaction that found no log, since the operator had no such chain yet, and %s accuses nobody',
  async (_, body, expected) => {
    const first = await startServed({ apps, config: { chains: { main: QUICK } } });
    const { index, receipt } = await first.chain.submit(body, { wait: 'sealed' });
    expect(receipt).toMatchObject(expected);
    await first.node.close();
    const operator = await startServed({
      apps,
      data: first.data,
      config: { chains: { main: QUICK, east: QUICK } },
    });
    await operator.node.chain('east').submit('emit 1', { wait: 'sealed' });

    const east = { mirror: { url: operator.url, verifierKey: keyOfChain('east'), pollMs: 50 } };
    const options = { apps, main: { app: 'bank' }, config: { chains: { east } } };
    const mirror = await startMirror(operator.url, options);
    await eventually(() => expect(mirror.mirror().waiting).toContain('may not have had that chain yet'));
    expect(mirror.mirror().halted).toBeNull();
    await caughtUp(await startMirror(operator.url, { ...options, mirror: { accept: [index] } }), operator);
  },
);
