import type { Command } from 'commander';
import { notEmpty } from './serve';

export interface KeyFlags {
  readonly data: string;
  readonly config?: string;
  readonly json?: boolean;
}

export function addKey(program: Command): void {
  program
    .command('key')
    .description("print the verifier keys of a config's chains and witness, making the keys that are missing")
    .option('--data <dir>', 'the data directory, made if it is missing', notEmpty, '.pawl')
    .option('--config <file>', 'the config (default: pawl.yaml, if there is one)', notEmpty)
    .option('--json', 'report as JSON')
    .action(async (flags: KeyFlags) => (await import('./key.run')).key(flags));
}
