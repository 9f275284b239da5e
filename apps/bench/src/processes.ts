import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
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
  const sum = (of: (member: number) => number): number =>
    [pid, ...childrenOf(pid)].reduce((total, member) => total + of(member), 0);
  // Processes that share memory have no common peak, so their present share stands in for it.
  const shared = sum((member) => field(member, 'smaps_rollup', 'Pss'));
  return {
    cpuSeconds: sum((member) => cpuSecondsIn(proc(member, 'stat'), 'with ended children')),
    peakBytes: 1024 * Math.max(field(pid, 'status', 'VmHWM'), shared),
  };
}

/** What a process has given the disk to write. NaN where Linux does not count that, as on tmpfs. */
export function bytesWrittenBy({ pid = 0 }: ChildProcess): number {
  return field(pid, 'io', 'write_bytes') || NaN;
}

export interface ThreadUsage {
  readonly id: number;
  readonly kind: 'main' | 'rocksdb' | 'other' | 'child process';
  readonly cpuSeconds: number;
}

/** The CPU time of each thread of a process, and of each of its children as a whole. */
export function threadsOf({ pid = 0 }: ChildProcess): ThreadUsage[] {
  const own = readdirSync(`/proc/${pid}/task`).map((id): ThreadUsage => {
    const stat = proc(pid, `task/${id}/stat`);
    const kind = Number(id) === pid ? 'main' : stat.includes('(rocksdb') ? 'rocksdb' : 'other';
    return { id: Number(id), kind, cpuSeconds: cpuSecondsIn(stat, 'own') };
  });
  const children = childrenOf(pid).map((child): ThreadUsage => ({
    id: child,
    kind: 'child process',
    cpuSeconds: cpuSecondsIn(proc(child, 'stat'), 'own'),
  }));
  return [...own, ...children];
}

function childrenOf(pid: number): number[] {
  return proc(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
}

function cpuSecondsIn(stat: string, whose: 'own' | 'with ended children'): number {
  const ticks = (stat.split(') ')[1] ?? '').split(' ').slice(11, whose === 'own' ? 13 : 15);
  return ticks.reduce((total, each) => total + Number(each), 0) / 100;
}

function field(pid: number, file: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(proc(pid, file))?.[1] ?? 0);
}

function proc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return ''; // It has just exited.
  }
}
