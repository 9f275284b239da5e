import { Option, type Command } from 'commander';
import { policyOption, withNodeFlags, type NodeFlags, type TrustFlags } from '../flags';

export interface VerifyFlags extends NodeFlags, TrustFlags {
  readonly since?: string;
  readonly save?: string;
  readonly proof?: string;
  readonly evidence?: string;
  readonly body?: string;
  readonly json?: boolean;
}

export function addVerify(program: Command): void {
  withNodeFlags(program.command('verify'))
    .description("audit all that a chain has signed, or check a proof or a mirror's evidence offline")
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
    .option('--body <file>', "the transaction's exact bytes, which a proof of its place needs")
    .option('--json', 'report as JSON')
    .action(async (flags: VerifyFlags) => (await import('./verify.run')).verify(flags));
}
