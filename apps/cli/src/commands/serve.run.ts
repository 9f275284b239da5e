import { existsSync } from 'node:fs';
import { inspectorLink } from '@pawl/server';
import { startNode, type StartNodeOptions } from 'pawl';
import { EXIT_FAILED } from '../failure';
import { notice, printLine } from '../output';
import { tuneV8 } from '../tune-v8';
import type { NodeFlags, ServeFlags } from './serve';

const DEFAULT_CONFIG = 'pawl.yaml';
const STOP_WITHIN_MS = 10_000;

export function serve({ config, acceptFork, existing, ...flags }: ServeFlags): Promise<void> {
  const configFile = config ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  return runNode(flags, { configFile, acceptFork, existing });
}

/** Resolves once a signal has stopped the node. */
export async function runNode(
  { data, host, port, app, inspect, logLevel }: NodeFlags,
  options: StartNodeOptions,
): Promise<void> {
  // The handlers stay, because one Ctrl-C under `npm start` arrives twice.
  const signalled = new Promise<void>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve);
  }).then(limitStopping);

  const starting = startNode({ ...options, data, app, logLevel, http: { host, port, inspector: inspect } });
  // A signal that comes during the start waits for it. The node logs what comes of a reload.
  process.on('SIGHUP', () => void starting.then((node) => node.reload()).catch(() => undefined));
  // A terminal that closes sends that signal too, and takes the log with it.
  process.stderr.on('error', () => undefined);

  try {
    const node = await starting;
    tuneV8();
    printLine(`pawl listening on ${node.url}`);
    if (inspect && node.url) announceInspector(node.url);
    await Promise.race([signalled, node.closed]);
    await node.close();
    await node.closed;
  } finally {
    limitStopping();
  }
}

function announceInspector(url: string): void {
  const link = inspectorLink(url);
  if (link) printLine(`pawl inspector on ${link}`);
  else notice(`warning: the inspector answers on loopback only, and ${url} does not listen there`);
}

function limitStopping(): void {
  setTimeout(() => {
    notice(
      `error: the node did not stop within ${STOP_WITHIN_MS / 1000} s; all that it acknowledged is on disk`,
    );
    process.exit(EXIT_FAILED);
  }, STOP_WITHIN_MS).unref();
}
