import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Usage {
  readonly cpuSeconds: number;
  readonly peakBytes: number;
}

const children = new Set<ChildProcess>();
const directories = new Set<string>();

process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  for (const directory of directories) removeDirectory(directory);
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** A child that does not outlive the benchmark. */
export function start(command: string, args: readonly string[], options: SpawnOptions = {}): ChildProcess {
  const child = spawn(command, args, options);
  children.add(child);
  child.on('exit', () => children.delete(child));
  return child;
}

export async function end(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (!children.has(child)) return;
  child.kill(signal);
  await once(child, 'exit');
}

/** Resolves with the first match of `pattern` in what the child prints, and rejects if it exits first. */
export function awaitOutput(child: ChildProcess, pattern: RegExp): Promise<RegExpExecArray> {
  return new Promise((resolve, reject) => {
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (chunk: Buffer) => {
        output = (output + chunk.toString()).slice(-10_000);
        const match = pattern.exec(output);
        if (match) resolve(match);
      });
    }
    child.on('error', reject);
    child.on('close', (code) => reject(new Error(`${child.spawnfile} exited with ${code}:\n${output}`)));
  });
}

/** Under TMPDIR, which must be on the disk that is to be measured. */
export function makeDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), 'pawl-bench-'));
  directories.add(directory);
  return directory;
}

export function removeDirectory(directory: string): void {
  rmSync(directory, { recursive: true, force: true });
  directories.delete(directory);
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** CPU time of a process and its children, and its memory, from Linux's /proc. Elsewhere both are NaN. */
export function usageOf({ pid = 0 }: ChildProcess): Usage {
  if (process.platform !== 'linux') return { cpuSeconds: NaN, peakBytes: NaN };
  const family = [pid, ...proc(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number)];
  const sum = (of: (member: number) => number): number =>
    family.reduce((total, member) => total + of(member), 0);
  const kilobytes = (member: number, file: string, name: string): number =>
    Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(proc(member, file))?.[1] ?? 0);
  const ticks = (member: number): number =>
    (proc(member, 'stat').split(') ')[1] ?? '')
      .split(' ')
      .slice(11, 15)
      .reduce((total, field) => total + Number(field), 0);
  // Processes that share memory have no common peak, so their present share stands in for it.
  const shared = sum((member) => kilobytes(member, 'smaps_rollup', 'Pss'));
  return {
    cpuSeconds: sum(ticks) / 100,
    peakBytes: 1024 * Math.max(kilobytes(pid, 'status', 'VmHWM'), shared),
  };
}

function proc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return ''; // It has just exited.
  }
}
