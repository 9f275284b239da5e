import { hash } from 'node:crypto';
import type { Fault } from './faults';
import type { Path } from './paths';
import { describe, type Violation, type World } from './world';

export interface Outcome {
  readonly seed: number;
  readonly violation: Violation | null;
  readonly trace: readonly string[];
  /** Of the trace, which ends with the hashes of all chains. */
  readonly hash: string;
  readonly hits: ReadonlyMap<Fault | Path, number>;
  readonly totals: {
    readonly starts: number;
    readonly events: number;
    readonly txs: number;
    readonly answers: number;
  };
}

export interface Simulation {
  readonly world: World;
  readonly totals: Outcome['totals'];
  play(): Promise<void>;
}

export async function simulate(seed: number, create: new (seed: number) => Simulation): Promise<Outcome> {
  const simulation = new create(seed);
  const { world } = simulation;
  const onStray = (error: unknown): void => world.fail('Nothing throws', `nothing caught ${describe(error)}`);
  process.on('unhandledRejection', onStray).on('uncaughtException', onStray);
  world.spawn(simulation.play().then(() => world.scheduler.stop()));
  await world.scheduler.run().catch(onStray);
  process.off('unhandledRejection', onStray).off('uncaughtException', onStray);

  const { violation, trace, hits } = world;
  const { totals } = simulation;
  return { seed, violation, trace, hash: hash('sha256', trace.join('\n')).slice(0, 16), hits, totals };
}
