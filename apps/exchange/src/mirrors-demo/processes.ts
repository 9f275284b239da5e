// Runs the built `pawl` command.
import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Site } from './network';

export const ROOT = fileURLToPath(new URL('../../../../', import.meta.url));
const CLI = join(ROOT, 'dist/cli.js');

const running = new Map<string, ChildProcess>();

/** Resolves once the node listens. Its log is shown only if it ends before that. */
export function serve({ name, directory, port }: Site): Promise<void> {
  const command = [CLI, 'serve', '--data', 'data', '--port', String(port)];
  const child = spawn(process.execPath, command, { cwd: directory });
  running.set(name, child);
  child.once('exit', () => running.delete(name));
  let log = '';
  child.stderr.on('data', (text: Buffer) => (log += text.toString()));
  return new Promise((resolve, reject) => {
    child.stdout.on('data', (text: Buffer) => text.includes('pawl listening on') && resolve());
    child.once('close', () => reject(new Error(`${name} did not start:\n${log}`)));
  });
}

export async function stop({ name }: Site, signal: NodeJS.Signals): Promise<void> {
  const child = running.get(name);
  if (child?.kill(signal)) await once(child, 'exit');
}

export function killAll(): void {
  for (const child of running.values()) child.kill('SIGKILL');
}

/** Runs a command to its end, and gives all that it printed. */
export function pawl(cwd: string, ...args: string[]): { status: number | null; output: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], { cwd, encoding: 'utf8' });
  return { status, output: (stdout + stderr).trim() };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
