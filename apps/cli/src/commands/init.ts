import { Option, type Command } from 'commander';

export const TEMPLATES = ['counter', 'ledger', 'exchange'] as const;

export interface InitFlags {
  readonly template?: (typeof TEMPLATES)[number];
}

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a commented pawl.yaml and a starter app, overwriting nothing')
    .argument('[dir]', 'where to write them; it is made if it does not exist', '.')
    .addOption(new Option('--template <name>', 'write a whole npm project, with tests').choices(TEMPLATES))
    .action(async (directory: string, flags: InitFlags) =>
      (await import('./init.run')).init(directory, flags),
    );
}
