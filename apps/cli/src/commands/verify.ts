import { Option, type Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

export interface VerifyFlags extends NodeFlags {
  readonly key: string;
  readonly since?: string;
  readonly save?: string;
  readonly proof?: string;
  readonly body?: string;
  readonly json?: boolean;
}

export function addVerify(program: Command): void {
  withNodeFlags(program.command('verify'))
    .description('audit all that a chain has signed, or check one proof offline')
    .requiredOption('--key <verifier-key>', 'the key to verify against; `pawl status` shows it')
    .option('--since <file>', 'also check that the chain extends the checkpoint in this file')
    .option('--save <file>', 'write the checkpoint that was verified to this file')
    .addOption(
      new Option('--proof <file>', 'check a proof from `pawl prove`, with no node').conflicts([
        'since',
        'save',
      ]),
    )
    .option('--body <file>', "the transaction's exact bytes, which a proof of its place needs")
    .option('--json', 'report as JSON')
    .action(async (flags: VerifyFlags) => (await import('./verify.run')).verify(flags));
}
