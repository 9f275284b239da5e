import type { Command } from 'commander';
import { DEFAULT_PORT } from '../flags';
import { notEmpty, parsePort } from './serve';

export interface InspectFlags {
  readonly data: string;
  readonly port: number;
  readonly config?: string;
}

export function addInspect(program: Command): void {
  program
    .command('inspect')
    .description("open a stopped or crashed node's directory in the inspector, read-only")
    .option('--data <dir>', 'the data directory', notEmpty, '.pawl')
    .option('--port <port>', 'the port on 127.0.0.1; 0 picks a free one', parsePort, DEFAULT_PORT + 1)
    .option('--config <file>', 'names the object store (default: pawl.yaml, if there is one)')
    .addHelpText('after', '\nFor a running node, use pawl serve --inspect.')
    .action(async (flags: InspectFlags) => (await import('./inspect.run')).inspect(flags));
}
