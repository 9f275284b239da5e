import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestEnd, scratchDirectory } from './cleanup';

/** The built command. `npm test` builds it first. PAWL_TEST_BUILD names another checkout to test. */
export const CLI = join(process.env.PAWL_TEST_BUILD ?? join(__dirname, '../..'), 'dist/cli.js');

/** A developer's own settings. */
const NOT_INHERITED = /^PAWL_/;

/**
 * A test's node lives for seconds, and V8 would spend a third of its CPU time on optimizing code that then hardly runs.
 * With this, it optimizes only the hottest code. Later versions of Node do not have the flag.
 */
const OPTIMIZE_LATE = process.versions.node.startsWith('20.') ? ['--interrupt-budget=500000'] : [];

export interface ProcessOptions {
  /** Defaults to an empty directory. */
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** A command that runs Node, such as `['strace', '-f']`. */
  readonly wrapper?: readonly string[];
  readonly nodeArgs?: readonly string[];
  /** Leaves V8 as `pawl serve` tunes it, for a test of memory or of speed under load. */
  readonly tunedAsShipped?: boolean;
  /** Another build's command, in place of today's. */
  readonly cli?: string;
}

export interface Finished {
  /** Null if a signal ended it. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Running {
  readonly child: ChildProcessWithoutNullStreams;
  /** All that it has written so far. */
  stdout(): string;
  stderr(): string;
  readonly finished: Promise<Finished>;
  /** Sends a signal, SIGKILL unless told otherwise, and waits for the end. */
  kill(signal?: NodeJS.Signals): Promise<Finished>;
}

export interface Server extends Running {
  readonly url: string;
  readonly port: number;
  readonly data: string;
}

export interface ServerOptions extends ProcessOptions {
  /** Defaults to a new directory. Pass an earlier server's, with its port, to restart it. */
  readonly data?: string;
  readonly port?: number;
  readonly args?: readonly string[];
}

/** Starts `pawl` with these arguments. It is killed when the test ends. */
export function startPawl(args: readonly string[], options: ProcessOptions = {}): Running {
  const { cwd = scratchDirectory(), wrapper = [], nodeArgs = [], cli = CLI } = options;
  const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
  const tuning = options.tunedAsShipped ? [] : OPTIMIZE_LATE;
  const [command = '', ...rest] = [...wrapper, process.execPath, ...tuning, ...nodeArgs, cli, ...args];
  const child = spawn(command, rest, { cwd, env: { ...Object.fromEntries(inherited), ...options.env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  child.stdin.on('error', () => {}); // A command may end without reading its input.
  child.on('error', (error) => (output.stderr += error.message));
  const finished = new Promise<Finished>((resolve) =>
    child.on('close', (code) => resolve({ code, ...output })),
  );

  function kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<Finished> {
    child.kill(signal);
    return finished;
  }
  onTestEnd(() => kill());
  return { child, finished, kill, stdout: () => output.stdout, stderr: () => output.stderr };
}

/** Runs `pawl` to its end. */
export function runPawl(
  args: readonly string[],
  options: ProcessOptions & { readonly input?: string | Uint8Array } = {},
): Promise<Finished> {
  const { child, finished } = startPawl(args, options);
  child.stdin.end(options.input);
  return finished;
}

/** Starts `pawl serve` on loopback, and resolves once it is ready. If it exits first, the error has its stderr. */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  const { data = join(scratchDirectory(), 'data'), port = 0, args = [] } = options;
  const running = startPawl(['serve', '--data', data, '--port', String(port), ...args], options);
  const url = await new Promise<string>((resolve, reject) => {
    running.child.stdout.on('data', () => {
      const found = /^pawl listening on (\S+)\n/.exec(running.stdout())?.[1];
      if (found) resolve(found);
    });
    void running.finished.then(({ code, stderr }) =>
      reject(new Error(`pawl serve exited with ${code}:\n${stderr}`)),
    );
  });
  return { ...running, url, port: Number(new URL(url).port), data };
}

/** False also for a process that has ended and that nobody has waited for. */
export function isRunning(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

export function childrenOf(pid: number): number[] {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1').split(' ').filter(Boolean).map(Number);
}
