import { formatResult, splitResults } from '@pawl/actors';
import type { AppPort, AppRun, AppStorage, BlockContext, RunOutcome, Setup } from '@pawl/actors';
import { sha256Hex, toFrames } from '@pawl/protocol';
import { AppError, bundleApp, type AppBundle } from './app-bundle';
import { AppLane } from './app-lane';
import type { Death } from './app-thread';
import type { ChainContext } from './call';
import { NO_EFFECTS } from './effects';
import { SETUP_TIMEOUT_MS } from './limits';
import type { Scoreboard } from './scoreboard';
import { splitFrames } from './split-frames';

const MAX_LOGGED_CHARS = 8192;

/** An app as a node uses it, in threads or not. */
export interface AppRunner extends AppPort {
  close(): void;
}

export interface AppRunnerOptions extends ChainContext {
  readonly file: string;
  readonly txTimeoutMs: number;
  readonly storage: AppStorage;
  /** Takes what the app prints, as text that may hold anything. */
  log(level: 'info' | 'warn', text: string): void;
}

/** Loads an app into worker threads. Throws an `AppError` that names the file and line if it cannot. */
export async function startAppRunner(options: AppRunnerOptions): Promise<AppRunner> {
  const { chain, origin, params, storage, txTimeoutMs } = options;
  const bundle = await bundleApp(options.file);
  const createLane = (): AppLane =>
    new AppLane(bundle, {
      chain: { chain, origin, params },
      storage,
      onOutput: (stream, text) =>
        options.log(
          stream === 'stdout' ? 'info' : 'warn',
          bundle.mapStack(text.slice(0, MAX_LOGGED_CHARS).trimEnd()),
        ),
    });
  const executing = createLane();
  // Its own thread, so that a transaction that spins never holds up ingest.
  const checking = createLane();
  const close = (): void => [executing, checking].forEach((lane) => lane.close());

  try {
    const { identity, hasCheck } = (await executing.load()).app;
    if (hasCheck) await checking.load();
    return {
      identity,
      setUp: (setup, block) => setUp(executing, bundle, setup, block),
      execute: (run) => execute(executing, run, txTimeoutMs),
      check: hasCheck ? (bodies) => check(checking, bodies, txTimeoutMs) : undefined,
      // If the worker cannot even do this, the first run will say why.
      warm: (start) =>
        void executing.perform({ kind: 'warm', start }, txTimeoutMs, () => null).catch(() => null),
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

function setUp(lane: AppLane, bundle: AppBundle, setup: Setup, block: BlockContext): Promise<Uint8Array> {
  return lane.perform({ kind: 'setUp', setup, block }, SETUP_TIMEOUT_MS, (end) => {
    if (end.kind === 'answered') return Buffer.from(end.answer);
    throw new AppError(`The app's ${setup.hook} failed, and wrote nothing: ${bundle.explain(end)}`);
  });
}

function execute(lane: AppLane, run: AppRun, timeoutMs: number): Promise<RunOutcome> {
  // Posting a view would copy all the memory behind it.
  const job = { kind: 'execute', run: { ...run, frames: new Uint8Array(run.frames) } } as const;
  return lane.perform(job, timeoutMs, (end, board): RunOutcome => {
    if (end.kind === 'failed') throw new Error(`The app's worker failed: ${end.stack || end.reason}`);
    const results = board.copyResults();
    if (end.kind === 'answered') return { results, stop: end.answer };
    return {
      results: Buffer.concat([results, revertCulprit(run, results, end, board)]),
      stop: { kind: 'done' },
    };
  });
}

/** The result of the transaction that the thread died in, if it died in one. */
function revertCulprit(
  run: AppRun,
  results: Buffer,
  { code, reason, inJob }: Death,
  board: Scoreboard,
): Buffer {
  const finished = splitResults(results).length;
  const body = splitFrames(run.frames)[finished];
  if (!inJob || !body) return Buffer.alloc(0);
  const kept = code === 'timeout' ? { ...NO_EFFECTS, gasUsed: 0 } : board.lastSavepoint();
  return Buffer.from(
    formatResult({
      ...kept,
      index: run.start + finished,
      id: sha256Hex(body),
      code,
      reason,
      outputJson: 'null',
    }),
  );
}

async function check(
  lane: AppLane,
  bodies: readonly Uint8Array[],
  timeoutMs: number,
): Promise<(string | null)[]> {
  let refusals: (string | null)[] = [];
  while (refusals.length < bodies.length) {
    const frames = toFrames(bodies.slice(refusals.length)).bytes;
    const more = await lane.perform({ kind: 'check', frames }, timeoutMs, (end, board) => {
      if (end.kind === 'failed') throw new Error(`The app's worker failed: ${end.stack || end.reason}`);
      const lines = board.copyResults().toString().split('\n').slice(0, -1);
      const finished = lines.map((line) => JSON.parse(line) as string | null);
      return end.kind === 'died' && end.inJob ? [...finished, end.reason] : finished;
    });
    refusals = refusals.concat(more);
  }
  return refusals.slice(0, bodies.length);
}
