import { Command, InvalidArgumentError, Option } from 'commander';
import { CLUSTER_FAULTS, CLUSTER_PATHS } from './cluster/faults';
import { ClusterSimulation } from './cluster/simulate';
import { FAULTS } from './faults';
import { FEATURES, hasFeatures, type Feature } from './features';
import { MIRROR_FAULTS, MIRROR_PATHS } from './mirrors/faults';
import { MirrorSimulation } from './mirrors/simulate';
import { NodeSimulation } from './node-simulation';
import { PATHS } from './paths';
import { Report } from './report';
import { simulate, type Outcome } from './simulate';

const TRACE_TAIL_LINES = 60;
const PROGRESS_EVERY = 1000;
const MAX_SEED = 2 ** 32 - 1;

const KINDS = {
  node: { flag: '', create: NodeSimulation, faults: FAULTS, paths: PATHS },
  cluster: { flag: '--cluster ', create: ClusterSimulation, faults: CLUSTER_FAULTS, paths: CLUSTER_PATHS },
  mirrors: { flag: '--mirrors ', create: MirrorSimulation, faults: MIRROR_FAULTS, paths: MIRROR_PATHS },
};

interface Options {
  readonly seeds: number;
  readonly from: number;
  readonly trace: boolean;
  readonly hashes: boolean;
  readonly cluster: boolean;
  readonly mirrors: boolean;
  readonly bail: boolean;
  readonly having?: readonly Feature[];
}

function count(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > MAX_SEED)
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_SEED}.`);
  return Number(text);
}

/** The first failure comes with the end of its trace. The rest are often the same fault. */
function printFailure({ seed, violation, trace }: Outcome, withTrace: boolean, flag: string): void {
  if (withTrace) console.log(trace.slice(-TRACE_TAIL_LINES).join('\n'));
  console.log(`Seed ${seed} breaks "${violation?.rule}": ${violation?.detail}`);
  console.log(`  Run it again: npm run simulate -- ${flag}--from ${seed} --seeds 1 --trace`);
}

async function run({ seeds, from, trace, hashes, cluster, mirrors, bail, having }: Options): Promise<void> {
  const { flag, create, faults, paths } = KINDS[cluster ? 'cluster' : mirrors ? 'mirrors' : 'node'];
  const report = new Report(Object.keys(faults), paths);
  const began = performance.now();
  for (let seed = from; seed < from + seeds && !(bail && report.failures.length > 0); seed++) {
    if (having && !hasFeatures(seed, having)) continue;
    const outcome = await simulate(seed, create);
    report.add(outcome);
    if (trace) console.log(outcome.trace.join('\n'));
    if (hashes) console.log(`Seed ${seed} has the trace hash ${outcome.hash}`);
    if (outcome.violation) printFailure(outcome, !trace && report.failures.length === 1, flag);
    const done = seed - from + 1;
    if (done % PROGRESS_EVERY === 0) console.error(`${done} seeds, ${report.failures.length} failed`);
  }
  if (!trace) console.log(`\n${report.toString()}`);
  const { user, system } = process.cpuUsage();
  console.error(
    `${((performance.now() - began) / 1000).toFixed(1)} s, with ${((user + system) / 1000 / seeds).toFixed(0)} ms of CPU a seed`,
  );
  process.exitCode = report.failures.length > 0 ? 1 : 0;
}

await new Command('npm run simulate --')
  .description('Runs a node on a simulated clock, disk and EVM node, under faults that each seed decides.')
  .option('--cluster', 'run three members of a cluster, in place of one node', false)
  .addOption(new Option('--mirrors', 'run an operator and three mirrors').default(false).conflicts('cluster'))
  .option('--seeds <n>', 'how many seeds to run', count, 100)
  .option('--from <seed>', 'the first of them', count, 1)
  .option('--trace', 'print all that happens, in place of the report', false)
  .option('--hashes', "print the hash of each seed's trace", false)
  .option('--bail', 'stop at the first seed that fails', false)
  .addOption(
    new Option('--having <features...>', 'skip the seeds whose run lacks one of these')
      .choices(Object.keys(FEATURES))
      .conflicts(['cluster', 'mirrors']),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .action(run)
  .parseAsync();
