import { unixMs } from '@pawl/protocol';
import { InvalidArgumentError, Option, type Command } from 'commander';

export const DEFAULT_PORT = 7340;

export interface NodeFlags {
  readonly url: string;
  readonly chain?: string;
}

/** The flags of every command that calls a node. */
export function withNodeFlags(command: Command, chainHelp = 'the chain (default: "main")'): Command {
  return command
    .addOption(
      new Option('--url <url>', "the node, or a cluster's nodes with commas between them")
        .env('PAWL_URL')
        .default(`http://127.0.0.1:${DEFAULT_PORT}`),
    )
    .option('--chain <name>', chainHelp)
    .addHelpText('after', '\nA guarded chain needs its token in PAWL_TOKEN.');
}

/** The flags of a command that acts on a whole node, and so needs the admin token and no chain. */
export function withAdminFlags(command: Command): Command {
  withNodeFlags(command)
    .options.find(({ long }) => long === '--chain')
    ?.hideHelp();
  return command.option(
    '--data <dir>',
    'where admin.token is, unless PAWL_ADMIN_TOKEN or PAWL_TOKEN is set',
    '.pawl',
  );
}

export interface TrustFlags {
  readonly chain?: string;
  readonly key?: string;
  readonly policy?: string;
}

export const policyOption = (): Option =>
  new Option('--policy <file>', 'accept only what the witnesses in this C2SP tlog-policy file have cosigned');

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 0.');
  return Number(text);
}

export function indexOrNow(text: string): number | 'now' {
  return text === 'now' ? text : wholeNumber(text);
}

export interface RangeFlags {
  readonly from?: number | Date;
  readonly to?: number | Date;
}

export function indexOrTime(text: string): number | Date {
  if (/^\d+$/.test(text)) return wholeNumber(text);
  if (text === 'now') return new Date();
  try {
    return new Date(unixMs(text));
  } catch (error) {
    throw new InvalidArgumentError(`It must be an index or a time: ${(error as Error).message}.`);
  }
}
