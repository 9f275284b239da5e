import { InvalidArgumentError, type Command } from 'commander';
import { withNodeFlags, type NodeFlags } from '../flags';

export interface QueryFlags extends NodeFlags {
  readonly json?: boolean;
}

export function addQuery(program: Command): void {
  withNodeFlags(program.command('query'))
    .description("run one of the app's queries, and print its result as JSON")
    .argument('<name>', "a key of the app's queries")
    .argument('[args]', 'its argument, as JSON (default: {})', parseArgs)
    .option('--json', 'print {result, executedTo}')
    .action(async (name: string, args: { value: unknown } | undefined, flags: QueryFlags) =>
      (await import('./query.run')).query(name, args?.value, flags),
    );
}

function parseArgs(text: string): { value: unknown } {
  try {
    return { value: JSON.parse(text) };
  } catch {
    throw new InvalidArgumentError(`It must be JSON, such as '{"levels":5}'.`);
  }
}
