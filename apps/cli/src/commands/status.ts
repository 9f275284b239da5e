import type { Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

export interface StatusFlags extends NodeFlags {
  readonly full?: boolean;
  readonly json?: boolean;
}

export function addStatus(program: Command): void {
  withNodeFlags(program.command('status'), 'show only this chain')
    .description("show a node's chains, heads and actors")
    .option('--full', 'show every chain in full, however many there are')
    .option('--json', 'report as JSON')
    .action(async (flags: StatusFlags) => (await import('./status.run')).status(flags));
}
