import type { AppPort, AppStorage, RunOutcome } from '@pawl/actors';
import { countResults } from '@pawl/actors';
import type { App } from './define-app';
import { Engine, type ChainRules, type PreparedRun } from './engine/engine';
import type { AppRunner } from './host/app-runner';
import { NO_LOGS } from './host/check-storage';
import { Gate } from './host/gate';
import { requireQuery, resultOf } from './host/query-answer';
import { STATE_CACHE_BYTES } from './limits';
import { asApp, traitsOf } from './loading/app-shape';
import { sliceRun } from './packed-run';
import { withTimerQueue } from './system/timer-queue';

export interface InProcessOptions extends ChainRules {
  readonly cacheBytes?: number;
}

/** Runs an app on the caller's thread, and so with no limits of time or memory: for tests. */
export function inProcessRunner(
  app: App<unknown>,
  storage: AppStorage,
  options: InProcessOptions,
): AppRunner {
  const settings = { ...options, cacheBytes: options.cacheBytes ?? STATE_CACHE_BYTES };
  let engine = new Engine(asApp(app), storage, settings);
  const { identity, hooks, queries } = traitsOf(app);
  const hasSystemTxs = engine.reads.hidesReserved;
  // The app gets a copy of each body, as it does in a process of its own.
  const gate = new Gate(async ({ bodies, check, onAdmission }) => {
    const admit = engine.admitter(check);
    for (const [at, body] of bodies.entries()) onAdmission(at, await admit(new Uint8Array(body)));
  }, hasSystemTxs);
  const writer: Pick<AppPort, 'setUp' | 'execute'> = {
    setUp: async (setup, block) => Buffer.from(await engine.setUp(setup, block)),
    async execute(run) {
      const ahead = app.prepare ? await gate.forRun(run, []) : null;
      const prepared = ahead?.prepared ?? null;
      const { frames, ids } = prepared ? sliceRun(run, 0, prepared.length) : run;
      engine.warm(run.start);
      const outcome = await executeOn(engine, { ...run, frames, ids, prepared, findings: [] });
      ahead?.done(countResults(outcome.results));
      return outcome;
    },
  };
  return {
    identity,
    hooks,
    ...(hasSystemTxs ? withTimerQueue(writer, storage) : writer),
    async trial(run) {
      engine = new Engine(app, storage, settings);
      const fresh = new Engine(app, storage, settings);
      const prepared = await fresh.prepareFirst({ ...run, prepared: null, findings: [] });
      return { ...(await executeOn(fresh, prepared)), death: null };
    },
    async query(request) {
      requireQuery(queries, request.name);
      return request.withState(async (state) => {
        const outcome = await new Engine(app, { ...state, ...NO_LOGS }, settings).query(request);
        return { resultJson: resultOf(outcome), executedTo: state.executedTo() };
      });
    },
    check: app.prepare || app.check ? (bodies) => gate.check(bodies) : undefined,
    close: () => undefined,
  };
}

async function executeOn(engine: Engine, run: PreparedRun): Promise<RunOutcome> {
  const lines: string[] = [];
  const sink = {
    bytes: 0,
    append(line: string): void {
      lines.push(line);
      sink.bytes += Buffer.byteLength(line);
    },
  };
  const { stop } = await engine.execute({ ...run, frames: new Uint8Array(run.frames) }, sink);
  return { results: Buffer.from(lines.join('')), stop };
}
