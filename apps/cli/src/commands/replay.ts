import { Option, type Command } from 'commander';
import { wholeNumber } from '../flags';

export interface ReplayFlags {
  readonly data: string;
  readonly json?: boolean;
  readonly events?: boolean;
  readonly rebuild?: boolean;
  readonly reexecute?: boolean;
  readonly repair?: boolean;
  readonly acceptLoss?: boolean;
  readonly from?: number;
  readonly until?: number;
  readonly chain?: string;
  readonly actor?: string;
  readonly type?: string;
  readonly config?: string;
  readonly app?: string;
  readonly accept?: readonly number[];
}

const MODES = ['events', 'reexecute', 'rebuild', 'repair'];

function mode(name: string, description: string): Option {
  return new Option(`--${name}`, description).conflicts(MODES.filter((other) => other !== name));
}

export function addReplay(program: Command): void {
  program
    .command('replay')
    .description("check a stopped node's data directory from genesis, look into it, or mend it")
    .option('--data <dir>', 'the data directory', '.pawl')
    .option('--config <file>', 'names the object store, and the apps (default: pawl.yaml, if there is one)')
    .option('--json', 'report as JSON; with --events, as JSON Lines')
    .option('--until <offset>', "show every actor's state there; with --events, the last offset", wholeNumber)
    .addOption(mode('events', 'print events'))
    .option('--from <offset>', 'with --events: the first offset', wholeNumber)
    .option('--chain <name>', 'with --events or --reexecute: only this chain')
    .option('--actor <kind>', 'with --events: only those of this actor, such as sequencer')
    .option('--type <type>', 'with --events: only those of this type, such as BatchSigned')
    .addOption(mode('reexecute', 'run the app again, and show the first receipt that differs'))
    .option('--app <file>', 'with --reexecute: the app to run')
    .option(
      '--accept <index>',
      'with --reexecute: let this revert stand if it had no effects; give it again for another',
      (text: string, others: readonly number[] = []) => [...others, wholeNumber(text)],
    )
    .addOption(mode('rebuild', 'make all projections and snapshots again from events'))
    .addOption(mode('repair', 'recover the longest valid prefix, and keep a copy of what is replaced'))
    .option('--accept-loss', 'with --repair: go on though something acknowledged is lost')
    .addHelpText('after', '\nOnly --rebuild and --repair write.')
    .action(async (flags: ReplayFlags) => (await import('./replay.run')).replay(flags));
}
