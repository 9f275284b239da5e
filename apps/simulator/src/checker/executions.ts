import { parseResults, receiptOf, type AppRun, type LogRef } from '@pawl/actors';
import type { AppContext, AppTx } from '@pawl/app-host';
import { frameBody, parseFrames } from '@pawl/protocol';
import type { Params, Witness } from '../app';
import type { World } from '../world';
import { claimIn } from './model-system';
import type { Shown } from './shown';

export interface Execution {
  readonly number: number;
  readonly block: number;
  /** Its `ctx.consume` threw `not_yet`. */
  tooEarly: boolean;
  consumed: LogRef | null;
}

/** Watches one chain's app from inside. */
export class Executions implements Witness {
  /** By index, the last one: the only one that may have been kept. */
  readonly latest: (Execution | undefined)[] = [];
  private count = 0;

  constructor(
    private readonly world: World,
    private readonly shown: Shown,
    /** Whether that block has been seen to be beyond undoing. */
    private readonly isConsumable: (source: LogRef) => boolean,
  ) {}

  executing({ index }: AppTx, { block }: AppContext<Params>): number {
    const { world, shown } = this;
    if (index < shown.reached.executed)
      shown.fail('Results are final', `transaction ${index} was executed again after its receipt was shown`);
    shown.reaches('sequenced', index + 1);
    if (this.latest[index]) world.reach('unshown execution repeated');
    this.latest[index] = { number: ++this.count, block: block.number, tooEarly: false, consumed: null };
    world.note('app', `${shown.chain} executes ${index} in block ${block.number}`);
    return this.count;
  }

  async consuming<T>({ index }: AppTx, source: LogRef, consume: () => Promise<T>): Promise<T> {
    const execution = this.latest[index] as Execution;
    const what = `block ${source.block} of "${source.chain}"`;
    const wasConsumable = this.isConsumable(source);
    try {
      const log = await consume();
      execution.consumed = source;
      if (!this.isConsumable(source))
        this.shown.fail(
          'Heads are sound',
          `transaction ${index} consumed from ${what}, which could be undone`,
        );
      return log;
    } catch (error) {
      execution.tooEarly = (error as { code?: string }).code === 'not_yet';
      if (execution.tooEarly && wasConsumable)
        this.shown.fail(
          'Answers are right',
          `transaction ${index} was told to wait for ${what}, which was ready`,
        );
      throw error;
    }
  }

  /** No hook is told the index of a system transaction, so what those consume is taken from their results. */
  ranSystemTxs({ frames, block }: AppRun, results: Uint8Array): void {
    const bodies = parseFrames(frames);
    for (const [at, { index, consumed }] of parseResults(results).map(receiptOf).entries()) {
      if (!claimIn(frameBody(bodies, at))) continue;
      if (index < this.shown.reached.executed)
        this.shown.fail(
          'Results are final',
          `transaction ${index} was executed again after its receipt was shown`,
        );
      this.latest[index] = { number: 0, block: block.number, tooEarly: false, consumed: consumed[0] ?? null };
    }
  }

  /** After a restart, what was executed and not journaled is gone. */
  forgetFrom(index: number): void {
    for (const execution of this.latest.slice(index)) if (execution) execution.consumed = null;
  }
}
