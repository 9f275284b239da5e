import type { ChildProcess } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { audit, type Chain } from '@pawl/client';
import { distFile, type ConfigInput } from '@pawl/node';
import type { Caller, Target } from './load';
import { awaitOutput, end, makeDirectory, removeDirectory, start, usageOf } from './processes';

export const ROOT = fileURLToPath(distFile('..'));
export const CLI = fileURLToPath(distFile('cli.js'));
// As users get it: from source, `tsx` would add work to every closure.
export const { connect } = (await import(distFile('client.js').href)) as typeof import('@pawl/client');
const adminToken = 'a-token-for-the-benchmark';

export interface PawlOptions {
  readonly config?: ConfigInput;
  /** More arguments for `pawl serve`, and for Node itself. */
  readonly args?: readonly string[];
  readonly nodeArgs?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** A program that stands in for the `pawl` command. */
  readonly program?: string;
  /** The `directory` of an earlier node, to start on its data. */
  readonly directory?: string;
}

export interface Pawl extends Target {
  readonly url: string;
  readonly child: ChildProcess;
  /** Holds the config, and the data directory `data`. `stop` removes it. */
  readonly directory: string;
  readonly data: string;
  client(chain?: string): Chain;
  /** SIGKILL, leaving the directory. */
  kill(): Promise<void>;
  /** SIGTERM, leaving the directory. */
  close(): Promise<void>;
}

/** The built `pawl serve`, on loopback. Load goes to its chain `main`. */
export async function startPawl(options: PawlOptions = {}): Promise<Pawl> {
  const { config = {}, args = [], nodeArgs = [], program = CLI, directory = makeDirectory() } = options;
  const [data, configFile] = [join(directory, 'data'), join(directory, 'pawl.yaml')];
  writeFileSync(configFile, JSON.stringify(config));
  const serve = ['serve', '--data', data, '--config', configFile, '--port', '0', ...args];
  const child = start(process.execPath, [...nodeArgs, program, ...serve], {
    env: { ...process.env, ...options.env, PAWL_ADMIN_TOKEN: adminToken },
  });
  const [, url = ''] = await awaitOutput(child, /pawl listening on (\S+)\n/);
  const client = (chain = 'main'): Chain => connect({ url, chain, adminToken });

  // A client merges its callers' submits into one request at a time, so callers that bring their own bulk have one each.
  const shared = client();
  const single: Caller = ([body = '']) => shared.submit(body);
  const own: Chain[] = [];
  const inBulk =
    (caller: number): Caller =>
    (bodies) =>
      (own[caller] ??= client()).submitMany(bodies);

  return {
    url,
    child,
    directory,
    data,
    client,
    callers: async ({ callers, txsPerCall }) =>
      Array.from({ length: callers }, (_, i) => (txsPerCall === 1 ? single : inBulk(i))),
    catchUp: () => shared.admin.flush(),
    async verify(count) {
      const { size } = await audit({ url });
      if (size !== count) throw new Error(`Pawl has signed ${size} transactions, not ${count}`);
    },
    usage: () => usageOf(child),
    kill: () => end(child, 'SIGKILL'),
    close: () => end(child, 'SIGTERM'),
    async stop() {
      await end(child, 'SIGKILL');
      removeDirectory(directory);
    },
  };
}

/** A node whose chain `main` runs this app, with these settings. */
export function startWithApp(source: string, chain: object, options: PawlOptions = {}): Promise<Pawl> {
  const { directory = makeDirectory() } = options;
  writeFileSync(join(directory, 'app.js'), source);
  return startPawl({ ...options, directory, config: { chains: { main: { app: 'app.js', ...chain } } } });
}
