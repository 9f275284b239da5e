import { Option, type Command } from 'commander';
import { wholeNumber } from '../flags';

export interface DeployFlags {
  readonly owner: string;
  readonly poster?: string;
  readonly rpc?: string;
  readonly rpcEnv: string;
  readonly keyEnv: string;
  readonly timeout: number;
  readonly json?: boolean;
}

export function addDeploy(program: Command): void {
  program
    .command('deploy')
    .description('create a settlement contract on an EVM chain, and print the config to paste')
    .requiredOption('--owner <address>', 'the account that may replace the poster; keep its key off the node')
    .option('--poster <address>', "the node's account (default: the one that pays)")
    .addOption(new Option('--rpc <url>', 'the EVM node, if its URL holds no secret').conflicts('rpcEnv'))
    .option('--rpc-env <name>', "the variable that holds the EVM node's URL", 'SETTLEMENT_RPC')
    .option('--key-env <name>', 'the variable that holds the private key that pays', 'SETTLEMENT_KEY')
    .option('--timeout <seconds>', 'how long to wait until it is mined', wholeNumber, 300)
    .option('--json', 'report as JSON')
    .action(async (flags: DeployFlags) => (await import('./deploy.run')).deploy(flags));
}
