import type { Command } from 'commander';
import { indexOrNow, policyOption, withNodeFlags, type NodeFlags, type TrustFlags } from '../flags';

export interface TailFlags extends NodeFlags, TrustFlags {
  readonly from: number | 'now';
  readonly untilIdle?: boolean;
  readonly json?: boolean;
}

export function addTail(program: Command): void {
  withNodeFlags(program.command('tail'))
    .description('print transactions in order, each once a signed batch vouches for it')
    .option('--from <index>', 'the first index, or "now"', indexOrNow, 0)
    .option(
      '--key <verifier-key>',
      "the key to verify against (default: the policy's, or else the node's own)",
    )
    .addOption(policyOption())
    .option('--until-idle', 'stop when there is nothing more to print')
    .option('--json', 'print a JSON object a line, with the body as base64')
    .action(async (flags: TailFlags) => (await import('./tail.run')).tail(flags));
}
