import { setFlagsFromString } from 'node:v8';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { describeMachine } from './floor';
import type { Scenario, Settings } from './scenario';
import { backlog } from './scenarios/backlog';
import { builds } from './scenarios/builds';
import { cluster } from './scenarios/cluster';
import { ctxCosts } from './scenarios/ctx-costs';
import { exchange } from './scenarios/exchange';
import { execute } from './scenarios/execute';
import { exportSizes } from './scenarios/exports';
import { fairness } from './scenarios/fairness';
import { follower } from './scenarios/follower';
import { grouping } from './scenarios/grouping';
import { heads } from './scenarios/heads';
import { inspector } from './scenarios/inspector';
import { inspectorViews } from './scenarios/inspector-views';
import { longRun } from './scenarios/long-run';
import { mirrors } from './scenarios/mirrors';
import { orderBook } from './scenarios/order-book';
import { overload } from './scenarios/overload';
import { plainHttp } from './scenarios/plain-http';
import { scale } from './scenarios/scale';
import { shapes } from './scenarios/shapes';
import { stateRoots } from './scenarios/state-roots';
import { subscribers } from './scenarios/subscribers';
import { threads } from './scenarios/threads';
import { timers } from './scenarios/timers';
import { transfer } from './scenarios/transfer';
import { uploads } from './scenarios/uploads';
import { writes } from './scenarios/writes';

const SCENARIOS: readonly Scenario[] = [
  shapes,
  plainHttp,
  writes,
  longRun,
  threads,
  execute,
  stateRoots,
  ctxCosts,
  orderBook,
  exchange,
  timers,
  grouping,
  scale,
  exportSizes,
  uploads,
  follower,
  subscribers,
  backlog,
  overload,
  fairness,
  heads,
  inspector,
  inspectorViews,
  cluster,
  transfer,
  mirrors,
  builds,
];

function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

// The load shares the servers' cores, and would otherwise collect its whole heap several times a second.
setFlagsFromString('--heap-growing-percent=400');

await new Command('npm run bench --')
  .addArgument(
    new Argument('[scenarios...]').choices(SCENARIOS.map(({ name }) => name)).default([shapes.name]),
  )
  .option('--peers', 'also measure Redis and PostgreSQL', false)
  .option('--against <file>', 'the dist/cli.js of another build, for the scenarios that compare')
  .option('--chart <file>', 'write the shapes as an SVG chart')
  .option('--seconds <n>', 'the length of each timed run', positive, 4)
  .option('--rounds <n>', 'interleaved rounds, of which the median is shown', positive, 3)
  .option('--scale <n>', 'multiplies counts and long durations; 0.01 is a smoke run', positive, 1)
  .addHelpText(
    'after',
    `\nScenarios:\n${SCENARIOS.map(({ name, description }) => `  ${name.padEnd(12)} ${description}`).join('\n')}`,
  )
  .action(async (names: string[], settings: Settings) => {
    console.log(describeMachine());
    for (const { name, description, run } of SCENARIOS.filter(({ name }) => names.includes(name))) {
      console.log(`\n## ${name}: ${description}`);
      await run(settings);
    }
  })
  .parseAsync();
