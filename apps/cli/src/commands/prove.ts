import { Argument, type Command } from 'commander';
import { wholeNumber, policyOption, withNodeFlags, type NodeFlags, type TrustFlags } from '../flags';

const KINDS = ['state', 'receipt', 'tx'] as const;
export type ProofKind = (typeof KINDS)[number];

export interface ProveFlags extends NodeFlags, TrustFlags {
  readonly out?: string;
  readonly minBlock?: number;
  readonly timeout: number;
}

export function addProve(program: Command): void {
  withNodeFlags(program.command('prove'))
    .description('get a proof that anyone can check with `pawl verify --proof`')
    .addArgument(
      new Argument(
        '<kind>',
        "a key's value or absence, a transaction's receipt, or its place in the order",
      ).choices(KINDS),
    )
    .argument('<subject>', "the key of the app's state, or the transaction's id")
    .option('--out <file>', 'write the proof to this file (default: stdout)')
    .option(
      '--key <verifier-key>',
      "the key to verify against (default: the policy's, or else the node's own)",
    )
    .addOption(policyOption())
    .option(
      '--min-block <number>',
      'prove the state after this block or a later one (default: the newest)',
      wholeNumber,
    )
    .option('--timeout <seconds>', 'how long to wait until the node has the proof', wholeNumber, 60)
    .action(async (kind: ProofKind, subject: string, flags: ProveFlags) =>
      (await import('./prove.run')).prove(kind, subject, flags),
    );
}
