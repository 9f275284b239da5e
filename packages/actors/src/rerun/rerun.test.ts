import { formatResult } from '../block-producer/results';
import { LogAnswers } from './log-answers';
import { Rerun } from './rerun';

const NO_RESULTS = { results: new Uint8Array(), stop: { kind: 'done' } };
const runOf = async () => ({ block: { number: 1 }, start: 0 });

function rerunOf(app) {
  const logs = new LogAnswers(null, 'main');
  return new Rerun({
    app: async () => ({ execute: async () => NO_RESULTS, ...app }),
    logs,
    hasSystemTxs: false,
    accept: [],
  });
}

/** The result of transaction 0 without effects, and the claim that it bears out. */
function resultWith(code) {
  const fields = { index: 0, id: '', code, reason: null, gasUsed: 0, outputJson: 'null' };
  const line = formatResult({ ...fields, logsJson: [], consumedJson: [], writes: [] });
  const [receiptJson] = line.split('\t');
  const receipt = { ...JSON.parse(receiptJson), reason: null };
  return { results: Buffer.from(line), claim: { receipt, receiptJson } };
}

test('a transaction that never finishes here gets twice the time at each try, up to a limit, and is never evidence', async () => {
  const times = [];
  const death = { code: 'timeout', reason: 'Slow' };
  const rerun = rerunOf({ trial: async (_, { time }) => (times.push(time), { ...NO_RESULTS, death }) });
  for (let i = 0; i < 9; i++)
    expect(await rerun.next([resultWith(null).claim], runOf)).toEqual({
      kind: 'undecided',
      why: 'it does not finish here. Slow',
    });
  expect(times).toEqual([1, 2, 4, 8, 16, 32, 64, 64, 64]);
});

describe("a process that dies here may not have reached the operator's savepoint", () => {
  const { results, claim } = resultWith('app');

  test('so a later difference in the block is no evidence', async () => {
    const rerun = rerunOf({
      trial: async () => ({ ...NO_RESULTS, death: { code: 'app', reason: 'Killed' } }),
    });
    expect(await rerun.next([claim], runOf)).toMatchObject({ kind: 'agreed' });
    expect(rerun.doubt).toBe('transaction 0 does not finish here. Killed');
  });

  test('so a lone revert is run again before a difference counts', async () => {
    const rerun = rerunOf({ execute: async () => ({ ...NO_RESULTS, results }) });
    expect(await rerun.next([claim], runOf)).toMatchObject({ kind: 'agreed' });
    expect(rerun.tryAnotherWay()).toBe(true);
  });
});

test('a delivery from a block that this node lacks may be void, and is otherwise waited for', async () => {
  const logs = new LogAnswers({ config: { chains: {}, follow: {} } }, 'main');
  const search = { upTo: { chain: 'east', block: 9, logIndex: 0 }, cursors: [] };
  logs.begin(1, [resultWith('app').claim]);
  expect(await logs.searchDueLog(search)).toBe('not_yet');
  logs.begin(1, [resultWith(null).claim]);
  await expect(logs.searchDueLog(search)).rejects.toThrow('it needs a log of "east"');
});
