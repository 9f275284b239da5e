import type { Command } from 'commander';
import { notEmpty } from './serve';

export interface ConfigCheckFlags {
  readonly config?: string;
  readonly app?: string;
  readonly against?: string;
}

export function addConfig(program: Command): void {
  program
    .command('config')
    .description('work with a config file')
    .command('check')
    .description('try a config, and the tokens, keys, policies and apps that it names, without a node')
    .argument('[file]', 'the config (default: pawl.yaml)', notEmpty)
    .option('--config <file>', 'the same, as pawl serve takes it', notEmpty)
    .option('--app <file>', 'the app, if the node is started with --app', notEmpty)
    .option(
      '--against <file>',
      'the config that the node runs now: also fail if the change needs a restart',
      notEmpty,
    )
    .action(async (file: string | undefined, flags: ConfigCheckFlags) =>
      (await import('./config.run')).checkConfig(file ?? flags.config ?? 'pawl.yaml', flags),
    );
}
