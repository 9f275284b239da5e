import type { Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

export interface TransferFlags extends NodeFlags {
  readonly data: string;
  readonly json?: boolean;
}

export function addCluster(program: Command): void {
  const cluster = program.command('cluster').description('act on a running cluster');
  const transfer = withNodeFlags(cluster.command('transfer'));
  transfer.options.find(({ long }) => long === '--chain')?.hideHelp(); // One member leads every chain.
  transfer
    .description('hand the lead to another member; the old leader becomes a standby')
    .argument('<member>', 'the URL that the member advertises, as `pawl status` lists it')
    .option('--data <dir>', 'where admin.token is, unless PAWL_ADMIN_TOKEN or PAWL_TOKEN is set', '.pawl')
    .option('--json', 'report as JSON')
    .action(async (member: string, flags: TransferFlags) =>
      (await import('./cluster.run')).transfer(member, flags),
    );
}
