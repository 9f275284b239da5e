import { WAIT_LEVELS, type WaitLevel } from '@pawl/protocol';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

const FORMATS = ['lines', 'json', 'csv'] as const;
export type Format = (typeof FORMATS)[number];

export interface SubmitFlags extends NodeFlags {
  readonly wait?: WaitLevel;
  readonly format?: Format;
  readonly delimiter?: string;
  readonly encoding?: string;
  readonly source?: string;
  readonly raw?: boolean;
  readonly json?: boolean;
}

export function addSubmit(program: Command): void {
  withNodeFlags(program.command('submit'))
    .description('send each line or record of a file as a transaction, in order')
    .argument('[file]', 'the file to read, which may be gzip (default: stdin)')
    .addOption(new Option('--wait <level>', 'return once all have reached this level').choices(WAIT_LEVELS))
    .addOption(
      new Option(
        '--format <format>',
        'send the elements of a JSON array, the records of a CSV file, or lines with no checks and no unpacking',
      ).choices(FORMATS),
    )
    .option(
      '--delimiter <character>',
      'what separates CSV fields, or "tab" (default: as in the header)',
      parseDelimiter,
    )
    .option(
      '--encoding <name>',
      'convert text with no BOM from this encoding, such as windows-1252, to UTF-8',
      parseEncoding,
    )
    .option('--source <name>', 'send {source, line, data}, so that equal lines stay apart', parseSource)
    .addOption(
      new Option('--raw', 'send the whole input as one transaction').conflicts([
        'format',
        'encoding',
        'source',
      ]),
    )
    .option('--json', 'report as JSON')
    .action(async (file: string | undefined, flags: SubmitFlags) =>
      (await import('./submit.run')).submit(file, flags),
    );
}

function parseDelimiter(text: string): string {
  if (text === 'tab' || text === '\\t') return '\t';
  if (!/^[\t !#-~]$/.test(text))
    throw new InvalidArgumentError('It must be one ASCII character other than a quote, or "tab".');
  return text;
}

/** Gives the encoding's standard name. */
function parseEncoding(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new InvalidArgumentError('It must name an encoding, such as windows-1252, shift_jis or utf-16le.');
  }
}

function parseSource(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}
