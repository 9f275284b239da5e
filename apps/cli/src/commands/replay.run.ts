import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { loadConfig, openS3, parseConfig, type Config } from '@pawl/node';
import {
  checkDirectory,
  readEvents,
  readStates,
  rebuildDirectory,
  reexecute,
  repairDirectory,
} from '@pawl/recovery';
import type { JournalEvent, OnProgress, ReexecuteReport } from '@pawl/recovery';
import { EXIT_FAILED, UsageError } from '../failure';
import { DEFAULT_CONFIG, objectStoreOf } from '../object-store';
import { printJson, printLine } from '../output';
import { startProgress } from '../progress';
import type { ReplayFlags } from './replay';
import { printCheck, printEvent, printReexecution, printRepair } from './replay.report';

/** The modes that each flag means something in. */
const BELONGS_TO: Partial<Record<keyof ReplayFlags, readonly (keyof ReplayFlags)[]>> = {
  from: ['events'],
  actor: ['events'],
  type: ['events'],
  chain: ['events', 'reexecute'],
  app: ['reexecute'],
  accept: ['reexecute'],
  acceptLoss: ['repair'],
};

export async function replay(flags: ReplayFlags): Promise<void> {
  refuseStrayFlags(flags);
  const ok = await run(flags);
  if (!ok) process.exitCode = EXIT_FAILED;
}

async function run(flags: ReplayFlags): Promise<boolean> {
  const { data, json, until } = flags;
  if (flags.reexecute) return reexecuteApps(flags);
  const objectStore = await objectStoreOf(flags.config);
  if (flags.events) {
    const print = async (entry: JournalEvent): Promise<void> => {
      printEvent(entry, json);
      if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
    };
    await readEvents(data, flags, print, objectStore);
  } else if (flags.rebuild) {
    const offset = await withProgress((onProgress) => rebuildDirectory(data, onProgress, objectStore));
    if (json) printJson({ ok: true, offset });
    else printLine(`Rebuilt all projections and snapshots from ${offset} events.`);
  } else if (flags.repair) {
    const report = await withProgress((onProgress) =>
      repairDirectory(data, { acceptLoss: flags.acceptLoss, onProgress, objectStore }),
    );
    const ok = report.outcome !== 'refused';
    if (json) printJson({ ok, ...report });
    else printRepair(report);
    return ok;
  } else if (until !== undefined) {
    const { chains, actors } = await readStates(data, until, objectStore);
    if (json) printJson({ ok: true, offset: until, chains, problems: [], actors });
    else
      JSON.stringify({ offset: until, ...actors }, null, 2)
        .split('\n')
        .forEach(printLine);
  } else {
    const report = await withProgress((onProgress) => checkDirectory(data, onProgress, objectStore));
    (json ? printJson : printCheck)(report);
    return report.ok;
  }
  return true;
}

async function reexecuteApps(flags: ReplayFlags): Promise<boolean> {
  const chains: Record<string, ReexecuteReport> = {};
  for (const options of await appsOf(flags)) {
    const { data, accept } = flags;
    const objectStore = options.config.objectStore && openS3(options.config.objectStore);
    const report = await withProgress((onProgress) =>
      reexecute(data, { ...options, accept, onProgress, objectStore }),
    );
    chains[options.chain] = report;
    if (!flags.json) printReexecution(options.chain, report);
  }
  const ok = Object.values(chains).every((report) => report.ok);
  if (flags.json) printJson({ ok, chains });
  return ok;
}

async function appsOf({
  app,
  chain,
  config: given,
}: ReplayFlags): Promise<{ chain: string; app: string; config: Config }[]> {
  const file = given ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  const config = file === undefined ? parseConfig({}) : await loadConfig(file);
  const { chains } = config;
  const names = Object.keys(chains);
  const only = chain ?? (app === undefined ? undefined : names.length === 1 ? names[0] : 'main');
  const apps = (only === undefined ? names : [only]).flatMap((name) => {
    const path = app === undefined ? chains[name]?.app : resolve(app);
    return path ? [{ chain: name, app: path, config }] : [];
  });
  if (apps.length === 0)
    throw new UsageError('--reexecute needs an app: pass --app, or a --config that names one');
  return apps;
}

function refuseStrayFlags(flags: ReplayFlags): void {
  const spell = (name: string): string =>
    `--${name.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}`;
  for (const [name, modes] of Object.entries(BELONGS_TO)) {
    if (name in flags && !modes.some((mode) => flags[mode]))
      throw new UsageError(`${spell(name)} goes with ${modes.map(spell).join(' or ')}`);
  }
  if (flags.until !== undefined && (flags.rebuild || flags.repair || flags.reexecute))
    throw new UsageError('--until goes alone, or with --events');
}

export async function withProgress<T>(task: (onProgress: OnProgress) => Promise<T>): Promise<T> {
  const progress = await startProgress();
  return task((done, total, label) => progress.update(done, total, label)).finally(() => progress.stop());
}
