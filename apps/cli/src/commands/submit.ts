import { WAIT_LEVELS, type WaitLevel } from '@pawl/protocol';
import { Option, type Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

export interface SubmitFlags extends NodeFlags {
  readonly wait?: WaitLevel;
  readonly raw?: boolean;
  readonly json?: boolean;
}

export function addSubmit(program: Command): void {
  withNodeFlags(program.command('submit'))
    .description('send each line of a file as a transaction, in order')
    .argument('[file]', 'the file to read (default: stdin)')
    .addOption(new Option('--wait <level>', 'return once all have reached this level').choices(WAIT_LEVELS))
    .option('--raw', 'send the whole input as one transaction')
    .option('--json', 'report as JSON')
    .action(async (file: string | undefined, flags: SubmitFlags) =>
      (await import('./submit.run')).submit(file, flags),
    );
}
