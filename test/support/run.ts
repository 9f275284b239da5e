import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs a program to its end, and gives what it printed. It rejects unless the program succeeds. */
export async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  // The outer npm's settings would point the inner one at this checkout.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
  );
  if (command === 'npm') env.NODE_EXTRA_CA_CERTS ??= env.EXTRA_CA_CERTS_FOR_NPM;
  const { stdout } = await promisify(execFile)(command, args, { cwd, env }).catch(
    (error: Error & { stdout: string }) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    },
  );
  return stdout.trim();
}
