import type { Command } from 'commander';
import { withAdminFlags, type NodeFlags } from '../flags';

export interface ReloadFlags extends NodeFlags {
  readonly data: string;
  readonly json?: boolean;
}

export function addReload(program: Command): void {
  withAdminFlags(program.command('reload'))
    .description('have a running node read its config, tokens, policies and apps again')
    .option('--json', 'report as JSON, a line for each node')
    .action(async (flags: ReloadFlags) => (await import('./reload.run')).reload(flags));
}
