import type { Command } from 'commander';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a commented pawl.yaml and a starter app, overwriting nothing')
    .argument('[dir]', 'where to write them; it is made if it does not exist', '.')
    .action(async (directory: string) => (await import('./init.run')).init(directory));
}
