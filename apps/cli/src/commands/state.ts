import type { Command } from 'commander';
import { wholeNumber, withNodeFlags, type NodeFlags } from '../flags';

export interface StateFlags extends NodeFlags {
  readonly after?: string;
  readonly limit?: number;
  readonly reverse?: boolean;
  readonly json?: boolean;
}

export function addState(program: Command): void {
  withNodeFlags(program.command('state'))
    .description("print the app's state, a key and its value on each line")
    .argument('[prefix]', 'only keys that begin with this')
    .option('--reverse', 'go from the last key to the first')
    .option('--after <key>', 'start past this key')
    .option('--limit <count>', 'stop after this many keys', wholeNumber)
    .option('--json', 'print a JSON object a line')
    .action(async (prefix: string | undefined, flags: StateFlags) =>
      (await import('./state.run')).state(prefix, flags),
    );
}
