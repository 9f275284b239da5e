import { availableParallelism } from 'node:os';
import type { AppStorage, RecentState } from '@pawl/actors';
import { systemClock } from '@pawl/runtime';
import type { ChainRules } from '../engine/engine';
import { bundleApp, type AppBundle } from '../loading/app-bundle';
import type { AppTraits } from '../messages';
import { createRunner, type AppRunner } from './app-runner';
import type { DeathReport } from './processes';
import { Slots } from './slots';
import { spawning } from './spawn';

const MAX_LOGGED_CHARS = 8192;
/** The trace of an abort names the app by its whole code. */
const BUNDLE_URL = /data:text\/javascript;base64,[\w+/=]+/g;
/** With more apps than this, a node starts no app's process before that app has a transaction. */
const FEW_APPS = 4;

export interface AppHostOptions {
  /** How many chains have an app. */
  readonly apps: number;
  /** Environment variables that no app is given. */
  readonly secretVariables: readonly string[];
}

export interface AppRunnerOptions extends ChainRules {
  readonly file: string;
  readonly txTimeoutMs: number;
  readonly cacheBytes: number;
  readonly idleMs: number;
  readonly readAhead: boolean;
  readonly storage: AppStorage;
  readonly recent: RecentState;
  /** The chain's app before a reload. If the code is the same, it need not be loaded on trial again. */
  readonly previous?: Pick<AppRunner, 'codeHash' | 'traits'>;
  /** Takes what the app prints, as text that may hold anything. */
  log(level: 'info' | 'warn', text: string): void;
  onDeath(report: DeathReport): void;
}

/** Loads one chain's app. Throws an `AppError` that names the file and line if it cannot. */
export type StartRunner = (options: AppRunnerOptions) => Promise<AppRunner>;

/** What the apps of one host have in common. */
interface Shared extends Pick<AppHostOptions, 'secretVariables'> {
  readonly cores: number;
  readonly crowd: Slots | null;
}

interface Started {
  readonly bundle: AppBundle;
  readonly runner: AppRunner & { readonly traits: AppTraits };
}

/** Runs apps in child processes. Chains that name the same file share one compilation and one trial load. */
export function createAppHost({ apps, secretVariables }: AppHostOptions): StartRunner {
  const cores = availableParallelism();
  const shared = { cores, crowd: apps > FEW_APPS ? new Slots(cores) : null, secretVariables };
  const loads = new Slots(cores);
  const known = new Map<string, Promise<Started>>();

  return async (options) => {
    const first = known.get(options.file);
    const starting = first ? start(shared, options, await first) : loads.run(() => start(shared, options));
    if (!first) known.set(options.file, starting);
    return (await starting).runner;
  };
}

/** It is no closure of the host's, so an app does not keep the others in memory once a reload has replaced them. */
async function start(
  { cores, crowd, secretVariables }: Shared,
  options: AppRunnerOptions,
  before?: Started,
): Promise<Started> {
  const { file, chain, origin, params, txTimeoutMs, cacheBytes, hasSystemTxs, hasMempool } = options;
  const bundle = before?.bundle ?? (await bundleApp(file));
  const { previous } = options;
  const runner = await createRunner({
    ...options,
    bundle,
    traits: before?.runner.traits ?? (previous?.codeHash === bundle.hash ? previous?.traits : undefined),
    cores,
    crowd,
    clock: systemClock,
    settings: { chain, origin, params, txTimeoutMs, cacheBytes, hasSystemTxs, hasMempool },
    launch: spawning({
      chain,
      cacheBytes,
      secretVariables,
      onOutput: (stream, text) =>
        options.log(
          stream === 'stdout' ? 'info' : 'warn',
          bundle.mapStack(text.replace(BUNDLE_URL, 'the app').slice(0, MAX_LOGGED_CHARS).trimEnd()),
        ),
    }),
  });
  return { bundle, runner };
}
