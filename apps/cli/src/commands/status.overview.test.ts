import { printOverview } from './status.overview';

const chain = (name, more = {}) => ({ name, kind: 'sequenced', size: 9, heads: { blocked: null }, ...more });
const actor = (chain, actor, health, error = null) => ({ chain, actor, health, error });
const blocked = (reason) => ({ heads: { blocked: { block: 7, level: 'safe', reason } } });
const witnessed = (txs, trouble) => ({ witnessed: { txs, witnesses: [{ trouble }] } });
const mirror = (more) => ({ mirror: { excused: { timeouts: 0, outOfMemory: 0, accepted: 0 }, ...more } });

function overview(chains, actors, node) {
  const write = jest.spyOn(process.stdout, 'write').mockImplementation(() => true);
  printOverview(chains, actors, node);
  const lines = write.mock.calls.map(([text]) => text.trimEnd());
  write.mockRestore();
  return lines;
}

test('every kind of trouble is named, and the worst chains come first', () => {
  const chains = [
    chain('well'),
    chain('gathering', witnessed(5, null)),
    chain('waiting', blocked('waiting: for its source')),
    chain('trusting', mirror({ excused: { timeouts: 1, outOfMemory: 1, accepted: 1 } })),
    chain('paused', { paused: true, aheadOfClockMs: 60_000 }),
    chain('invalid', blocked('invalid: no such log')),
    chain('unseen', witnessed(null, null)),
    chain('stalled', witnessed(5, 'down')),
    chain('behind', mirror({ waiting: 'for version 2' })),
    chain('held'),
    chain('restarting'),
    chain('halted', mirror({ halted: { finding: 'two histories' } })),
    chain('failed', { paused: true }),
  ];
  const lines = overview(chains, [
    actor('well', 'sequencer', 'running'),
    actor('stalled', 'gatherer', 'running', 'witness w1: down'),
    actor('held', 'settler', 'running', 'the RPC is behind'),
    actor('restarting', 'pruner', 'restarting', 'EIO'),
    actor('halted', 'mirror', 'running', 'halted, since two histories'),
    actor('failed', 'pruner', 'running', 'ENOSPC'),
    actor('failed', 'ingest', 'failed', 'a bug'),
  ]);
  expect(lines.slice(2, -3).map((line) => line.replace(/ +sequenced +9( +-){3} +/, ' = '))).toEqual([
    'halted = mirror HALTED: two histories',
    'failed = ingest FAILED: a bug; paused; pruner',
    'paused = paused; 60 s ahead of the clock',
    'invalid = block 7 held from cross-safe: invalid: no such log',
    'unseen = no quorum',
    'stalled = quorum at index 5; gatherer: witness w1: down',
    'behind = mirror waits: for version 2',
    'held = settlement held: the RPC is behind',
    'restarting = pruner restarting: EIO',
    'waiting = block 7 held from cross-safe: waiting: for its source',
    'trusting = results taken on trust: 3',
    'well = ok',
    'gathering = ok',
  ]);
  expect(lines.at(-2)).toBe('13 chains are visible, 9 in trouble.');
});

test("trouble in an actor of no chain comes before the chains, and a long cause keeps to its chain's line", () => {
  const lines = overview(
    [chain('main')],
    [
      actor(null, 'head-tracker', 'failed', 'a bug'),
      actor('main', 'ingest', 'running', '\x1b[2J\n'.repeat(99)),
    ],
  );
  expect(lines[1]).toBe('head-tracker FAILED: a bug');
  expect(lines[4]).toMatch(/ ingest: (\\u001b\[2J ){20}…$/);
  expect(lines.at(-2)).toContain('The node itself has trouble');
});

test("the last lines tell of a failing store, and that a standby does not see its leader's trouble", () => {
  const node = {
    objectStore: { trouble: 'down' },
    cluster: { role: 'standby', leader: 'http://a.invalid', trouble: null },
  };
  const lines = overview(
    [chain('main')],
    [{ ...actor('main', 'block-producer', 'running'), lag: 20_000 }],
    node,
  );
  expect(lines[2]).toMatch(/20000 to execute$/);
  expect(lines.slice(-3, -1)).toEqual([
    expect.stringContaining('The node itself has trouble'),
    expect.stringContaining('--url http://a.invalid'),
  ]);
});
