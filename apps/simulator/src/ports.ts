// The world as one process meets it.
import { inProcessRunner, type App, type AppRunner, type AppRunnerOptions } from '@pawl/app-host';
import type { Logger, Adapters } from '@pawl/node';
import type { Signer } from '@pawl/protocol';
import { createApp } from './app';
import { chainAt } from './configs';
import type { FollowedChain } from './evm/followed';
import type { SettlementNetwork } from './evm/settlement';
import { INJECTED } from './faults';
import type { Life } from './life';
import type { Stage } from './stage';

/** A sequencer that restarts between a look-up and its run is the rarest way to a duplicate. */
const SEQUENCER_CRASH_WEIGHT = 20;

export function portsOf(stage: Stage, life: Life, signer: Signer): Adapters {
  const { world, followed, settlements, checker } = stage;
  return {
    signer: {
      publicKey: signer.publicKey,
      sign: (message) => (life.mayCrashActor('signer'), signer.sign(message)),
    },
    startRunner: (options) => startRunner(stage, life, options),
    readEvm: (url) => followed.reader(followed.named(chainAt(url)) as FollowedChain, life),
    openSettlement: async ({ chain }) =>
      (settlements.get(chain) as SettlementNetwork).account(life, (post) =>
        checker.of(chain).shown.post(post),
      ),
    inspect(event) {
      if (event.type === '@xstate.event' && event.event.type === 'sequence')
        life.crashWeight = SEQUENCER_CRASH_WEIGHT;
      if (event.type === '@xstate.microstep' && event._transitions[0]?.actions[0] === 'sendBack')
        world.reach('stale look-up sent back');
    },
  };
}

/** An actor may crash only of a fault that was injected. */
export function loggerOf({ world }: Stage): Logger {
  const log: Logger['info'] = (message, fields = {}) => {
    const line = `${message} ${JSON.stringify(fields)}`;
    world.note('log', line);
    if (message.startsWith('Execution waits')) world.reach('execution stalled');
    if (typeof fields.actor !== 'string') return;
    world.reachIfListed(`${fields.actor.split('/').at(-1)} crashed`);
    if (!line.includes(INJECTED)) world.fail('Nothing throws', line);
  };
  return { debug: log, info: log, warn: log, error: log };
}

/** As on a worker thread, jobs take their turns and their time, and the worker can fail with its work done. */
async function startRunner(
  { world, checker }: Stage,
  life: Life,
  options: AppRunnerOptions,
): Promise<AppRunner> {
  const { random } = world;
  const app = createApp(options.file, checker.of(options.chain).executions) as App<unknown>;
  const runner = inProcessRunner(app, options.storage, {
    ...options,
    cacheBytes: random.pick([300, 1 << 20]),
  });
  const { check } = runner;
  const hop = (): Promise<void> => life.wait(random.fraction() * random.pick([1, 1, 20]));
  let turn: Promise<unknown> = Promise.resolve();
  function inTurn<T>(job: () => Promise<T>): Promise<T> {
    const done = turn.then(job).then(async (result) => {
      await hop();
      life.mayCrashActor("app's worker");
      return result;
    });
    turn = done.catch(() => undefined);
    return done;
  }
  await hop();
  return {
    ...runner,
    setUp: (setup, block) => inTurn(() => runner.setUp(setup, block)),
    execute: (run) => inTurn(() => runner.execute(run)),
    check: check && ((bodies) => hop().then(() => (life.mayCrashActor("app's check"), check(bodies)))),
  };
}
