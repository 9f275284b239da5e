// The world as one process meets it.
import { runTreesInPlace, type AppRun, type RunOutcome, type TreeRunner } from '@pawl/actors';
import { createRunner, type AppRunner, type AppRunnerOptions } from '@pawl/app-host';
import type { Logger, Adapters } from '@pawl/node';
import type { Signer } from '@pawl/protocol';
import { createApp, type Witness } from './app';
import { launchOf, type AppProgram } from './app-processes';
import { chainAt } from './configs';
import type { FollowedChain } from './evm/followed';
import type { SettlementNetwork } from './evm/settlement';
import { INJECTED } from './faults';
import type { Life } from './life';
import type { Random } from './random';
import type { Stage } from './stage';

/** A sequencer that restarts between a look-up and its run is the rarest way to a duplicate. */
const SEQUENCER_CRASH_WEIGHT = 20;

/** A rehearsal is no execution, so the checker does not hear of it. */
const UNWATCHED: Witness = { executing: () => 0, consuming: (_tx, _source, consume) => consume() };

export function portsOf(stage: Stage, life: Life, signer: Signer): Adapters {
  const { world, followed, settlements, checker } = stage;
  return {
    signer: {
      publicKey: signer.publicKey,
      sign: (message) => (life.mayCrashActor('signer'), signer.sign(message)),
    },
    startRunner: (options) => watchedRunner(stage, life, options),
    readEvm: (url) => followed.reader(followed.named(chainAt(url)) as FollowedChain, life),
    openSettlement: async ({ chain }) =>
      (settlements.get(chain) as SettlementNetwork).account(life, (post) =>
        'contract' in post ? checker.of(chain).shown.contractPost(post) : checker.of(chain).shown.post(post),
      ),
    inspect(event) {
      if (event.type === '@xstate.event' && event.event.type === 'sequence')
        life.crashWeight = SEQUENCER_CRASH_WEIGHT;
      if (event.type === '@xstate.microstep' && event._transitions[0]?.actions[0] === 'sendBack')
        world.reach('stale look-up sent back');
      if (event.type !== '@xstate.snapshot') return;
      const [chain = '', kind] = (event.actorRef as { id?: string }).id?.split('/') ?? [];
      const { value } = event.snapshot as { value?: unknown };
      if (kind !== 'state-tree' || (value !== 'building' && value !== 'stalled')) return;
      world.reach(`state tree: ${value}`);
      checker.owesRoots.delete(chain);
    },
  };
}

/** So small that a build takes several steps, and a round several batches, and a save several commits. */
export function treeRunnerOf(random: Random): TreeRunner {
  const slice = { changes: random.pick([1, 3, 100]), pages: 1, valueBytes: 100 };
  const [batchBytes, unsavedBytes] = [random.pick([3, 400, 10_000]), random.pick([1, 1, 1200, 100_000])];
  return runTreesInPlace({ batchBytes, slice, unsavedBytes, commitBytes: random.pick([1, 10_000]) });
}

/** An actor may crash only of a fault that was injected. */
export function loggerOf({ world }: Pick<Stage, 'world'>, who = 'log'): Logger {
  const log: Logger['info'] = (message, fields = {}) => {
    const line = `${message} ${JSON.stringify(fields)}`;
    world.note(who, line);
    if (message.startsWith('Execution waits')) world.reach('execution stalled');
    if (message.startsWith('The state tree') && !line.includes(INJECTED) && !line.includes('.seg'))
      world.fail('Nothing throws', line);
    if (typeof fields.actor !== 'string') return;
    world.reachIfListed(`${fields.actor.split('/').at(-1)} crashed`);
    if (!line.includes(INJECTED)) world.fail('Nothing throws', line);
  };
  return { debug: log, info: log, warn: log, error: log };
}

/** The checker hears of each execution. */
async function watchedRunner({ checker }: Stage, life: Life, options: AppRunnerOptions): Promise<AppRunner> {
  const { chain, file } = options;
  const load: AppProgram['load'] = ({ role, crash }) =>
    createApp(file, role === 'rehearse' ? UNWATCHED : checker.of(chain).executions, crash);
  return startRunner(life, options, { chain, load }, (run, { results }) =>
    checker.of(chain).executions.ranSystemTxs(run, results),
  );
}

/** The real runner, over simulated processes. It can also fail with its work done, as if its actor had crashed. */
export async function startRunner(
  life: Life,
  options: AppRunnerOptions,
  program: AppProgram,
  onRun?: (run: AppRun, outcome: RunOutcome) => void,
): Promise<AppRunner> {
  const { random } = life.world;
  const { chain, origin, params, txTimeoutMs, hasSystemTxs, hasMempool } = options;
  const cacheBytes = random.pick([300, 3000, 1 << 20]);
  const runner = await createRunner({
    ...options,
    bundle: { code: '', explain: ({ reason }) => reason, mapStack: (text) => text },
    settings: { chain, origin, params, txTimeoutMs, cacheBytes, hasSystemTxs, hasMempool },
    launch: launchOf(life, program),
    clock: life.clock,
    idleMs: random.pick([30, 60_000]),
    cores: random.pick([1, 2]),
    crowd: null,
  });
  const mayFail = <T>(result: T): T => (life.mayCrashActor("app's runner"), result);
  return {
    ...runner,
    setUp: (setup, block) => runner.setUp(setup, block).then(mayFail),
    async execute(run) {
      const outcome = await runner.execute(run);
      onRun?.(run, outcome);
      return mayFail(outcome);
    },
  };
}
