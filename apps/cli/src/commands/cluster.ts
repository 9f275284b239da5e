import type { Command } from 'commander';
import { withAdminFlags, type NodeFlags } from '../flags';

export interface TransferFlags extends NodeFlags {
  readonly data: string;
  readonly json?: boolean;
}

export function addCluster(program: Command): void {
  const cluster = program.command('cluster').description('act on a running cluster');
  withAdminFlags(cluster.command('transfer'))
    .description('hand the lead to another member; the old leader becomes a standby')
    .argument('<member>', 'the URL that the member advertises, as `pawl status` lists it')
    .option('--json', 'report as JSON')
    .action(async (member: string, flags: TransferFlags) =>
      (await import('./cluster.run')).transfer(member, flags),
    );
}
