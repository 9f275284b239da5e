import { countResults, needsSystemTxs } from '@pawl/actors';
import type { AppPort, AppRun, AppStorage, RecentState, RunOutcome } from '@pawl/actors';
import type { AppTraits } from '../messages';
import { countOf, sliceRun } from '../packed-run';
import { withTimerQueue } from '../system/timer-queue';
import { AdmitPool } from './admit-pool';
import { checkStorage } from './check-storage';
import { Executor } from './executor';
import { Gate } from './gate';
import { Processes, type ProcessesOptions } from './processes';
import { requireQuery } from './query-answer';
import { QueryPool, type QueryRequest, type QueryResult } from './query-pool';
import { Rehearsals } from './rehearsals';
import type { Slots } from './slots';

const LEAST_RUN_TXS = 64;

/** An app as a node uses it, in processes or not. */
export interface AppRunner extends AppPort {
  /** Tells whether a reload has found other code. An app that is given as an object has none. */
  readonly codeHash?: string;
  readonly traits?: AppTraits;
  /** Rejects only with a `PawlError`. */
  query(request: QueryRequest): Promise<QueryResult>;
  close(): void;
}

export interface RunnerParts extends ProcessesOptions {
  readonly storage: AppStorage;
  /** For `check` and for rehearsals. */
  readonly recent: RecentState;
  readonly readAhead: boolean;
  readonly cores: number;
  /** Known if another chain has loaded the same app. */
  readonly traits?: AppTraits;
  /** If set, the node has many apps. Then none keeps a process before it has a transaction, and block 0 takes a slot. */
  readonly crowd: Slots | null;
}

/** Puts together the processes that execute, admit, rehearse and answer queries. Throws an `AppError` if the app cannot be loaded. */
export async function createRunner(parts: RunnerParts): Promise<AppRunner & { readonly traits: AppTraits }> {
  const { storage, recent, crowd, clock } = parts;
  const processes = new Processes(parts);
  const executor = new Executor(processes, storage);
  const traits = parts.traits ?? (await executor.load());
  if (crowd) await executor.release();
  const { identity, hooks } = traits;
  const prepares = hooks.includes('prepare');
  const hasSystemTxs = parts.settings.hasSystemTxs ?? needsSystemTxs(hooks);

  const setUp: AppPort['setUp'] = async (setup, block) => {
    if (!hooks.includes(setup.hook)) return new Uint8Array();
    if (!crowd || block.number > 0) return executor.setUp(setup, block);
    return crowd.run(() => executor.setUp(setup, block).finally(() => void executor.release()));
  };
  const pool = new AdmitPool(processes, checkStorage(recent, identity, setUp), parts.cores);
  const queries = new QueryPool(processes, traits, parts.cores);
  const gate = new Gate((request) => pool.run(request), hasSystemTxs);
  const rehearsals = parts.readAhead
    ? new Rehearsals(processes, recent, prepares ? (run) => gate.ready(run) : null)
    : null;

  /** A run ends when its time is up. Sending the app much more than it will get through is work for nothing. */
  let fitting = Infinity;

  async function execute(given: AppRun): Promise<RunOutcome> {
    const whole = cutAt(given, Math.ceil(fitting));
    const { upcoming = [], ...run } = whole;
    const ahead = prepares ? await gate.forRun(run, upcoming) : null;
    const ready = ahead && sliceRun(run, 0, ahead.prepared.length);
    const findings = (await rehearsals?.before(whole)) ?? [];
    const began = clock.monotonic();
    const executed = await executor.execute({
      ...run,
      ...ready,
      prepared: ahead?.prepared ?? null,
      findings,
    });
    const count = countResults(executed.results);
    if (executed.stop.kind === 'done')
      fitting = Math.max(LEAST_RUN_TXS, count < countOf(ready ?? run) ? 1.25 * count : 2 * fitting);
    rehearsals?.after(executed, count, clock.monotonic() - began);
    ahead?.done(count);
    return { results: executed.results, stop: executed.stop };
  }

  return {
    traits,
    codeHash: parts.bundle.hash,
    identity,
    hooks,
    ...(hasSystemTxs ? withTimerQueue({ setUp, execute }, storage) : { setUp, execute }),
    trial: executor.trial,
    query: async (request) => (requireQuery(traits.queries, request.name), queries.run(request)),
    check: prepares || hooks.includes('check') ? (bodies) => gate.check(bodies) : undefined,
    // If the process cannot even do this, the first run will say why.
    warm: crowd ? undefined : (start) => void executor.warm(start).catch(() => null),
    close: () => processes.close(),
  };
}

/** The run with at most this many transactions. The rest of them come next. */
function cutAt(run: AppRun, count: number): AppRun {
  if (countOf(run) <= count) return run;
  const upcoming = [sliceRun(run, count, countOf(run)), ...(run.upcoming ?? [])];
  return { ...run, ...sliceRun(run, 0, count), upcoming };
}
