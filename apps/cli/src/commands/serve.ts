import { InvalidArgumentError, Option, type Command } from 'commander';
import { DEFAULT_PORT } from '../flags';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** What each command that runs a node takes. */
export interface NodeFlags {
  readonly data: string;
  readonly host: string;
  readonly port: number;
  readonly app?: string;
  readonly inspect?: boolean;
  readonly logLevel: (typeof LOG_LEVELS)[number];
}

export interface ServeFlags extends NodeFlags {
  readonly config?: string;
  readonly acceptFork?: boolean;
  readonly existing?: boolean;
}

export function addServe(program: Command): void {
  const command = program
    .command('serve')
    .description('run a node')
    .option('--config <file>', 'the config (default: pawl.yaml, if there is one)', notEmpty)
    .option('--app <file>', 'the app to run, a .ts or .js module', notEmpty)
    .option('--existing', 'refuse to found a chain: the data directory must hold each one already')
    .option('--accept-fork', 'sign on in a directory that was restored, repaired with loss, or a mirror');
  addNodeFlags(command, { data: '.pawl', port: DEFAULT_PORT }).action(async (flags: ServeFlags) =>
    (await import('./serve.run')).serve(flags),
  );
}

export function addNodeFlags(command: Command, defaults: Pick<NodeFlags, 'data' | 'port'>): Command {
  return command
    .option('--data <dir>', 'the data directory, made if it is missing', notEmpty, defaults.data)
    .option('--host <host>', 'the address to listen on', notEmpty, '127.0.0.1')
    .option('--port <port>', 'the port to listen on; 0 picks a free one', parsePort, defaults.port)
    .option('--inspect', 'also serve the inspector, to this machine alone')
    .addOption(
      new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'),
    );
}

/** An unset shell variable must not come to mean every interface, or the working directory. */
export function notEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('It must be from 0 to 65535.');
  return Number(text);
}
