import type { Command } from 'commander';
import { withAdminFlags, type NodeFlags } from '../flags';

export interface BackupFlags extends NodeFlags {
  readonly data: string;
  readonly json?: boolean;
}

export function addBackup(program: Command): void {
  withAdminFlags(program.command('backup'))
    .description("save a running node's journal and archives, without its key")
    .argument('[file]', 'a new file (default: stdout)')
    .option('--json', 'report as JSON')
    .action(async (file: string | undefined, flags: BackupFlags) =>
      (await import('./backup.run')).backup(file, flags),
    );
}
