import type { Command } from 'commander';
import { indexOrTime, policyOption, wholeNumber, withNodeFlags } from '../flags';
import type { NodeFlags, RangeFlags, TrustFlags } from '../flags';

export interface ExportFlags extends NodeFlags, TrustFlags, RangeFlags {
  readonly timeout: number;
  readonly json?: boolean;
}

export function addExport(program: Command): void {
  withNodeFlags(program.command('export'))
    .description('write a range of transactions as JSON Lines that `pawl verify --bundle` checks offline')
    .argument('<file>', 'a new file, which is compressed if its name ends in .gz; - is stdout')
    .option(
      '--from <index-or-time>',
      'where to start: an index, a date in UTC, or an ISO time with its zone (default: 0)',
      indexOrTime,
    )
    .option(
      '--to <index-or-time>',
      "where to end; this itself is left out (default: the chain's size)",
      indexOrTime,
    )
    .option(
      '--key <verifier-key>',
      "the key to verify against (default: the policy's, or else the node's own)",
    )
    .addOption(policyOption())
    .option('--timeout <seconds>', 'how long to wait for a batch or for witnesses', wholeNumber, 60)
    .option('--json', 'report as JSON')
    .action(async (file: string, flags: ExportFlags) =>
      (await import('./export.run')).exportRange(file, flags),
    );
}
