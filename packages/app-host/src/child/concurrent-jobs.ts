// The jobs whose calls do not depend on each other. They run together, so that their reads reach storage together.
import type { Admission } from '../engine/admit';
import type { Engine } from '../engine/engine';
import { RUN_MS } from '../limits';
import type { Job } from '../messages';
import { bodiesOf } from '../packed-run';
import type { OpenJob } from './open-job';

/** Calls that have read nothing for this long are taken to wait for something else, such as the network. */
const QUIET_MS = 5;

type AdmitJob = Extract<Job, { kind: 'admit' }>;

/** Begins as many bodies as it can in a run's time. It gives up on those that outlast the limit, with no verdict. */
export async function admitTogether(
  engine: Engine,
  { frames, check }: AdmitJob,
  open: OpenJob,
): Promise<number> {
  const admit = engine.admitter(check, () => open.step());
  const [positions, admissions]: [number[], Admission[]] = [[], []];
  const calls: Promise<void>[] = [];
  const due = open.clock.monotonic() + RUN_MS;
  for (const [at, body] of bodiesOf({ frames }).entries()) {
    calls.push(
      admit(body).then((admission) => {
        open.step();
        positions.push(at);
        admissions.push(admission);
      }),
    );
    if (open.clock.monotonic() > due) break;
  }
  const report = (): void =>
    open.add({ kind: 'admitted', positions: positions.splice(0), admissions: admissions.splice(0) });

  const all = Promise.all(calls);
  if (!(await endsWhileReading(all, engine, open))) {
    report();
    open.standAside();
    await endsWithin(all, open.limitMs, open);
  }
  report();
  return calls.length;
}

export async function admitInTurn(
  engine: Engine,
  { frames, check }: AdmitJob,
  open: OpenJob,
): Promise<number> {
  const bodies = bodiesOf({ frames });
  open.tell({ kind: 'began' });
  for (const [at, body] of bodies.entries()) {
    const admission = await engine.admitter(check, () => open.step())(body);
    open.tell({ kind: 'admitted', positions: [at], admissions: [admission] });
    open.step();
  }
  return bodies.length;
}

/** A transaction that waits for anything but state is not waited for. */
export async function rehearse(
  engine: Engine,
  { run }: Extract<Job, { kind: 'rehearse' }>,
  open: OpenJob,
): Promise<null> {
  // The node limits a rehearsal as a whole. Steps spare the guard the close look that it takes at a long call.
  await endsWhileReading(Promise.all(engine.rehearse(run)), engine, open, () => open.step());
  return null;
}

async function endsWhileReading(
  work: Promise<unknown>,
  { reads }: Engine,
  open: OpenJob,
  meanwhile?: () => void,
): Promise<boolean> {
  while (!(await endsWithin(work, QUIET_MS, open))) {
    if (reads.isIdle) return false;
    meanwhile?.();
  }
  return true;
}

async function endsWithin(work: Promise<unknown>, ms: number, { clock }: OpenJob): Promise<boolean> {
  let timer: unknown;
  const late = new Promise<boolean>((resolve) => (timer = clock.setTimeout(() => resolve(false), ms)));
  try {
    return await Promise.race([work.then(() => true), late]);
  } finally {
    clock.clearTimeout(timer);
  }
}
