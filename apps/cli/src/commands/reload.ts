import type { Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

export interface ReloadFlags extends NodeFlags {
  readonly data: string;
  readonly json?: boolean;
}

export function addReload(program: Command): void {
  const command = withNodeFlags(program.command('reload'));
  command.options.find(({ long }) => long === '--chain')?.hideHelp(); // A reload is of the whole node.
  command
    .description('have a running node read its config, tokens, policies and apps again')
    .option('--data <dir>', 'where admin.token is, unless PAWL_ADMIN_TOKEN or PAWL_TOKEN is set', '.pawl')
    .option('--json', 'report as JSON, a line for each node')
    .action(async (flags: ReloadFlags) => (await import('./reload.run')).reload(flags));
}
