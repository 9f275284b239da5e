import type { Clock } from '@pawl/runtime';
import type { Scoreboard } from './scoreboard';

/** How long filling the cache waits after a run that was read ahead. */
const PAUSE_MS = 1000;
/** After this long it waits no more: a load that never lets up is served best by a full cache. */
const PATIENCE_MS = 20_000;

/** Lets the backlog that a new process finds go before the filling of its cache, since both need RocksDB's time. */
export class WarmingPace {
  private readonly patientUntil: number;
  private pausedUntil = 0;

  constructor(
    private readonly clock: Clock,
    private readonly board: Scoreboard,
  ) {
    this.patientUntil = clock.monotonic() + PATIENCE_MS;
  }

  giveWay(): void {
    this.pausedUntil = Math.min(this.clock.monotonic() + PAUSE_MS, this.patientUntil);
  }

  async afterPage(): Promise<void> {
    // The cache's growth is not the app's, so the guard begins a new count.
    this.board.step();
    for (let ms; (ms = this.pausedUntil - this.clock.monotonic()) > 0;)
      await new Promise<void>((resume) => this.clock.setTimeout(resume, ms));
  }
}
