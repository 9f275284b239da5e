import type { Command } from 'commander';

export interface RestoreFlags {
  readonly data: string;
  readonly json?: boolean;
}

export function addRestore(program: Command): void {
  program
    .command('restore')
    .description('fill an empty data directory from a backup, and check it')
    .argument('[file]', 'the backup (default: stdin)')
    .option('--data <dir>', 'an empty or new directory', '.pawl')
    .option('--json', 'report as JSON')
    .action(async (file: string | undefined, flags: RestoreFlags) =>
      (await import('./restore.run')).restore(file, flags),
    );
}
