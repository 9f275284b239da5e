import type { Command } from 'commander';
import { addNodeFlags, notEmpty, type NodeFlags } from './serve';

export interface MirrorFlags extends NodeFlags {
  readonly url: readonly string[];
  readonly key: string;
  readonly chain?: string;
}

export function addMirror(program: Command): void {
  const command = program
    .command('mirror')
    .description("copy another node's chain, check it, and serve it")
    .requiredOption(
      '--url <url>',
      'the node to copy from, or several with commas between them',
      (url: string, others: readonly string[] = []) => [
        ...others,
        ...url.split(',').map((each) => each.trim()),
      ],
    )
    .requiredOption('--key <key>', "the chain's verifier key")
    .option('--chain <name>', "the chain's name at the sources (default: the name in the key)", notEmpty)
    .option('--app <file>', "the chain's app, to run again; without it, no result is checked", notEmpty);
  addNodeFlags(command, { data: '.pawl-mirror', port: 7342 }).action(async (flags: MirrorFlags) =>
    (await import('./mirror.run')).mirror(flags),
  );
}
