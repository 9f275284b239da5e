import fc from 'fast-check';
import { moveHeads } from './heads';
import { newestDue, scheduleFinality } from './local';
import { MAX_DEADLINES, settler, type SettlerState } from './model';

const block = (number: number) => ({ number, hash: '0'.repeat(64), end: number });
const genesis: SettlerState = { ...settler.initial, safe: block(0), finalized: block(0) };

/** Blocks become safe at these times. Gives the time at which each was finalized. */
function run(safeTimes: number[], afterMs: number) {
  let state = genesis;
  let mostDeadlines = 0;
  const finalTimes: number[] = [];
  function finalizeUpTo(time: number) {
    for (const { deadline } of state.deadlines.filter((each) => each.deadline <= time)) {
      state = moveHeads(state, { finalized: newestDue(state, deadline) }).reduce(settler.evolve, state);
      while (finalTimes.length < (state.finalized?.number ?? 0)) finalTimes.push(deadline);
    }
  }
  for (const [i, time] of safeTimes.entries()) {
    finalizeUpTo(time);
    state = moveHeads(state, { safe: block(i + 1) }).reduce(settler.evolve, state);
    state = [scheduleFinality(state, time, afterMs) ?? []].flat().reduce(settler.evolve, state);
    expect(scheduleFinality(state, time, afterMs)).toBeNull();
    mostDeadlines = Math.max(mostDeadlines, state.deadlines.length);
  }
  finalizeUpTo(Infinity);
  return { finalTimes, mostDeadlines };
}

test('no block is final early, or more than a thirtieth of the delay late, and the state stays small', () => {
  const gaps = fc.array(fc.nat(40), { minLength: 100, maxLength: 400 });
  const property = fc.property(gaps, fc.nat(6000), (gapsMs, afterMs) => {
    let now = 0;
    const safeTimes = gapsMs.map((gap) => (now += gap));
    const { finalTimes, mostDeadlines } = run(safeTimes, afterMs);
    const lateness = safeTimes.map((time, i) => (finalTimes[i] ?? Infinity) - time - afterMs);
    expect(Math.min(...lateness)).toBeGreaterThanOrEqual(0);
    expect(Math.max(...lateness)).toBeLessThanOrEqual(Math.ceil(afterMs / 30));
    expect(mostDeadlines).toBeLessThanOrEqual(MAX_DEADLINES);
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test('while few blocks wait, each is final exactly on time', () => {
  expect(run([0, 1, 2, 500], 60_000).finalTimes).toEqual([60_000, 60_001, 60_002, 60_500]);
});

test('a journal in which finalized falls does not replay', () => {
  const state = { ...genesis, safe: block(3), finalized: block(2) };
  const event = { type: 'BlocksSettled', v: 1, safe: block(3), finalized: block(1) } as const;
  expect(() => settler.evolve(state, event)).toThrow('would undo a finalized block');
});
