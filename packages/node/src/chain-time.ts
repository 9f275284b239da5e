// A chain's time never goes back. So once it has signed a time from a clock that was ahead, it stands still.
import { batchMaker, blockProducer, type Core } from '@pawl/actors';

/** Less than this is an ordinary step of the clock, or the difference between two members of a cluster. */
const TOLERANCE_MS = 5000;

/** Tells how far a chain's time is ahead of the clock, and logs when it finds that this has begun or ended. */
export class ChainTime {
  private readonly logged = new Set<string>();

  constructor(private readonly core: Pick<Core, 'log' | 'logger'>) {}

  /** Undefined while all is well. */
  aheadMs(chain: string, now: number): number | undefined {
    const { log, logger } = this.core;
    const { latest, pending } = log.durable.of(blockProducer, chain);
    const headers = [log.durable.of(batchMaker, chain).latest, pending ?? latest];
    const signed = Math.max(...headers.map((header) => header?.timestamp ?? 0));
    if (signed - now <= TOLERANCE_MS) {
      if (this.logged.delete(chain)) logger.info("The clock has caught up with the chain's time", { chain });
      return undefined;
    }
    if (!this.logged.has(chain)) {
      this.logged.add(chain);
      logger.warn("The chain's time is ahead of the clock, and stands still until the clock gets there", {
        chain,
        chainTime: new Date(signed).toISOString(),
      });
    }
    return signed - now;
  }
}
