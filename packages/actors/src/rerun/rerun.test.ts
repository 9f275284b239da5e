import { Rerun } from './rerun';

test('a transaction that never finishes here gets twice the time at each try, up to a limit, and is never evidence', async () => {
  const times = [];
  const outcome = { results: new Uint8Array(), stop: { kind: 'done' } };
  const app = {
    execute: async () => outcome,
    trial: async (_, { time }) => (
      times.push(time),
      { ...outcome, death: { code: 'timeout', reason: 'Slow' } }
    ),
  };
  const logs = { begin() {}, isOpen: () => false, doubtAbout: () => null, lackedChain: () => null };
  const rerun = new Rerun({ app: async () => app, logs, hasSystemTxs: false, accept: [] });
  const claim = { receipt: { index: 0, code: null, gasUsed: 0, logs: [] }, receiptJson: '{}' };

  for (let i = 0; i < 9; i++)
    expect(await rerun.next([claim], async () => ({ block: { number: 1 }, start: 0 }))).toEqual({
      kind: 'undecided',
      why: 'it does not finish here. Slow',
    });
  expect(times).toEqual([1, 2, 4, 8, 16, 32, 64, 64, 64]);
});
