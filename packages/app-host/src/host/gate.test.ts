import { bodiesOf } from '../fixtures/running-app';
import { packRun, sliceRun } from '../packed-run';
import { Gate } from './gate';

test('a backlog whose prepared results do not all fit is prepared at most once more', async () => {
  const [count, result] = [5000, new Uint8Array(50_000)];
  let calls = 0;
  const gate = new Gate(async ({ bodies, onAdmission }) => {
    await null;
    calls += bodies.length;
    bodies.forEach((_, at) => onAdmission(at, result));
  });
  const bodies = bodiesOf(Array.from({ length: count }, (_, n) => `${n}`));
  await gate.check(bodies);
  const all = packRun(bodies);
  for (let next = 0; next < count;) {
    const end = Math.min(next + 800, count);
    const { prepared, done } = await gate.forRun(sliceRun(all, next, end), [sliceRun(all, end, count)]);
    const executed = Math.min(prepared.length, 50);
    done(executed);
    next += executed;
  }
  expect(calls).toBeGreaterThan(count);
  expect(calls).toBeLessThanOrEqual(2 * count);
});
