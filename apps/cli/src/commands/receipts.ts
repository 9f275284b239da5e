import type { Command } from 'commander';
import { indexOrNow, withNodeFlags, type NodeFlags } from '../flags';

export interface ReceiptsFlags extends NodeFlags {
  readonly from: number | 'now';
  readonly topic?: string;
  readonly untilIdle?: boolean;
}

export function addReceipts(program: Command): void {
  withNodeFlags(program.command('receipts'))
    .description('print each receipt as a line of JSON, as soon as its transaction has executed')
    .option('--from <index>', 'the first index, or "now"', indexOrNow, 0)
    .option('--topic <topic>', 'only receipts that have a log with this topic')
    .option('--until-idle', 'stop after the transactions that are sequenced now')
    .action(async (flags: ReceiptsFlags) => (await import('./receipts.run')).receipts(flags));
}
