import type { Command } from 'commander';
import { indexOrNow, withNodeFlags, type NodeFlags } from '../flags';

export interface TailFlags extends NodeFlags {
  readonly from: number | 'now';
  readonly key?: string;
  readonly untilIdle?: boolean;
  readonly json?: boolean;
}

export function addTail(program: Command): void {
  withNodeFlags(program.command('tail'))
    .description('print transactions in order, each once a signed batch vouches for it')
    .option('--from <index>', 'the first index, or "now"', indexOrNow, 0)
    .option('--key <verifier-key>', 'the key to verify against (default: the one the node reports)')
    .option('--until-idle', 'stop when there is nothing more to print')
    .option('--json', 'print a JSON object a line, with the body as base64')
    .action(async (flags: TailFlags) => (await import('./tail.run')).tail(flags));
}
