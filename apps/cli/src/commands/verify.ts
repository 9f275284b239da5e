import { Option, type Command } from 'commander';
import { indexOrTime, policyOption, withNodeFlags } from '../flags';
import type { NodeFlags, RangeFlags, TrustFlags } from '../flags';

export interface VerifyFlags extends NodeFlags, TrustFlags, RangeFlags {
  readonly since?: string;
  readonly save?: string;
  readonly proof?: string;
  readonly evidence?: string;
  readonly bundle?: string;
  readonly body?: string;
  readonly json?: boolean;
}

export function addVerify(program: Command): void {
  withNodeFlags(program.command('verify'))
    .description(
      "audit all that a chain has signed, or check a proof, an export or a mirror's evidence offline",
    )
    .option(
      '--key <verifier-key>',
      'the key to verify against, unless the policy has it; `pawl status` shows it',
    )
    .addOption(policyOption())
    .option('--since <file>', 'also check that the chain extends the checkpoint in this file')
    .option('--save <file>', 'write the checkpoint that was verified to this file')
    .addOption(
      new Option('--proof <file>', 'check a proof from `pawl prove`, with no node').conflicts([
        'since',
        'save',
      ]),
    )
    .addOption(
      new Option(
        '--evidence <file>',
        'check what a mirror has caught the operator at, with no node',
      ).conflicts(['since', 'save', 'proof']),
    )
    .addOption(
      new Option('--bundle <file>', 'check a file from `pawl export`, with no node; - is stdin').conflicts([
        'since',
        'save',
        'proof',
        'evidence',
      ]),
    )
    .option('--from <index-or-time>', 'where the export must start', indexOrTime)
    .option('--to <index-or-time>', 'where the export must end; this itself is left out', indexOrTime)
    .option('--body <file>', "the transaction's exact bytes, which a proof of its place needs")
    .option('--json', 'report as JSON')
    .action(async (flags: VerifyFlags) => (await import('./verify.run')).verify(flags));
}
