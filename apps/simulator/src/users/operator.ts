import type { Chain } from '@pawl/node';
import type { Serving } from '../host';
import type { Stage } from '../stage';
import { send } from './request';

/** Ingest records only pauses and resumes, so those are the few chances to crash it with requests in their checks. */
const INGEST_CRASH_WEIGHT = 100;

/** Uses the admin commands. */
export class Operator {
  /** By chain, what the last command that was answered left. Absent while one is in doubt. */
  private readonly paused = new Map<string, boolean>();
  private readonly commands = new Map<string, number>();

  constructor(private readonly stage: Stage) {}

  act(serving: Serving): void {
    const { stage } = this;
    const { random } = stage.world;
    const { config, log } = serving.node;
    const [name, { settlement }] = random.pick(Object.entries(config.chains));
    if (!serving.node.chainNames.includes(name)) return;
    const chain = serving.node.chain(name);
    this.checkPause(serving, chain);
    if (random.chance(this.paused.get(name) === false ? 0.02 : 0.5))
      this.setPaused(serving, chain, this.paused.get(name) === false);
    // A retired chain executes nothing, so its flush would only time out.
    if (random.chance(0.05) && !config.chains[name]?.retired)
      send(stage, serving, { what: `flush ${name}`, mayGet: ['unavailable'], run: () => this.flush(chain) });
    // As the schedule does, after more events than a run has.
    if (random.chance(0.03)) send(stage, serving, { what: 'snapshot', run: () => log.snapshot() });
    if (settlement.kind === 'manual' && random.chance(0.3)) {
      const safe = Math.max(0, chain.lastSealed() - random.below(3));
      this.settle(serving, chain, safe, random.chance(0.5) ? Math.max(0, safe - random.below(4)) : undefined);
    }
  }

  /** Does its part for everything to finalize. */
  letAllThrough(serving: Serving): void {
    for (const [name, { settlement }] of Object.entries(serving.node.config.chains)) {
      const chain = serving.node.chain(name);
      const last = chain.lastSealed();
      if (this.paused.get(name) !== false) this.setPaused(serving, chain, false);
      if (settlement.kind === 'manual' && chain.headsNow().localFinalized?.number !== last)
        this.settle(serving, chain, last, last);
    }
  }

  private checkPause(serving: Serving, chain: Chain): void {
    const wanted = this.paused.get(chain.name);
    if (wanted === undefined) return;
    send(this.stage, serving, {
      what: `ask if ${chain.name} is paused`,
      run: async () => {
        if ((await chain.info()).paused !== wanted)
          this.stage.world.fail(
            'Acknowledged means durable',
            `"${chain.name}" forgot that it was ${wanted ? 'paused' : 'resumed'}`,
          );
      },
    });
  }

  private setPaused(serving: Serving, chain: Chain, paused: boolean): void {
    const { name } = chain;
    const command = (this.commands.get(name) ?? 0) + 1;
    this.commands.set(name, command);
    this.paused.delete(name);
    send(this.stage, serving, {
      what: `${paused ? 'pause' : 'resume'} ${name}`,
      run: async () => {
        serving.life.crashWeight = INGEST_CRASH_WEIGHT;
        await (paused ? chain.pause() : chain.resume());
        if (this.commands.get(name) === command) this.paused.set(name, paused);
      },
    });
  }

  private async flush(chain: Chain): Promise<void> {
    const { shown } = this.stage.checker.of(chain.name);
    const end = shown.reached.sequenced;
    await chain.flush();
    shown.reaches('batched', end);
    shown.reaches('sealed', end);
  }

  private settle(serving: Serving, chain: Chain, safe: number, finalized: number | undefined): void {
    const { permitted } = this.stage.checker.of(chain.name);
    permitted.safe = Math.max(permitted.safe, safe);
    permitted.finalized = Math.max(permitted.finalized, finalized ?? 0);
    send(this.stage, serving, {
      what: `settle ${chain.name}: safe ${safe}, finalized ${finalized}`,
      mayGet: ['conflict', 'not_yet'],
      run: () => chain.settle({ safe, finalized }),
    });
  }
}
