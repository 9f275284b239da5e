import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const CLI = fileURLToPath(new URL('../../../../dist/cli.js', import.meta.url));
const CONFIG = fileURLToPath(new URL('pawl.yaml', import.meta.url));

export interface Server {
  readonly url: string;
  /** Resolves once the process is gone. */
  kill(signal: NodeJS.Signals): Promise<void>;
}

/** Runs `pawl serve` on a free port. It does not outlive this process. */
export async function serve(data: string, adminToken: string): Promise<Server> {
  const args = [CLI, 'serve', '--config', CONFIG, '--data', data, '--port', '0'];
  const child = spawn(process.execPath, args, { env: { ...process.env, PAWL_ADMIN_TOKEN: adminToken } });
  const closed = once(child, 'close');
  process.prependOnceListener('exit', () => child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (chunk: Buffer) => (log += chunk.toString()));

  for await (const line of createInterface(child.stdout)) {
    return {
      url: line.replace('pawl listening on ', ''),
      async kill(signal) {
        child.kill(signal);
        await closed;
      },
    };
  }
  await closed;
  throw new Error(`pawl serve did not start. Has \`npm run build\` run?\n${log}`);
}

/** Runs a command that reports as JSON, and throws if its check fails. */
export async function report<T>(...args: string[]): Promise<T> {
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, '--json']);
  return JSON.parse(stdout) as T;
}
