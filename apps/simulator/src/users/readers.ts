import { askFollowedLogs, QUESTIONS } from '../checker/questions';
import type { Serving } from '../host';
import type { Stage } from '../stage';
import { send } from './request';

const NAMED_QUESTIONS = Object.entries(QUESTIONS);

/** Asks one question of one chain. */
export function read(stage: Stage, serving: Serving): void {
  const { world, checker, followed } = stage;
  const { random } = world;
  const chain = serving.node.chain(random.pick([...serving.node.chainNames, 'main']));
  const evm = followed.named(chain.name);
  if (evm) {
    return send(stage, serving, {
      what: `read the logs of ${chain.name}`,
      async run() {
        const wrong = await askFollowedLogs(chain, evm, checker.heads.anchorOf(chain.name) ?? 0);
        if (wrong) world.fail('Heads are sound', wrong);
      },
    });
  }
  const { shown } = checker.of(chain.name);
  const [name, ask] = random.pick(NAMED_QUESTIONS);
  send(stage, serving, {
    what: `read ${name} of ${chain.name}`,
    run: () => ask({ chain, shown, random, before: { ...shown.reached } }),
  });
}
