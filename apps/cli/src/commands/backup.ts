import type { Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

export interface BackupFlags extends NodeFlags {
  readonly data: string;
  readonly json?: boolean;
}

export function addBackup(program: Command): void {
  const command = withNodeFlags(program.command('backup'));
  command.options.find(({ long }) => long === '--chain')?.hideHelp(); // A backup holds every chain.
  command
    .description("save a running node's journal and archives, without its key")
    .argument('[file]', 'a new file (default: stdout)')
    .option('--data <dir>', 'where admin.token is, unless PAWL_ADMIN_TOKEN or PAWL_TOKEN is set', '.pawl')
    .option('--json', 'report as JSON')
    .action(async (file: string | undefined, flags: BackupFlags) =>
      (await import('./backup.run')).backup(file, flags),
    );
}
