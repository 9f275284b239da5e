import type { Clock } from '@pawl/runtime';
import { injected } from './faults';
import type { Task } from './scheduler';
import type { World } from './world';

const EPOCH_MS = 1_700_000_000_000;

export type Death = 'power loss' | 'kill' | 'exit';

/** One process, from its start to its death. All that it waits for goes through here, so a dead one never runs again. */
export class Life {
  alive = true;
  starting = true;
  /** Until then it is frozen, as by SIGSTOP: what comes due waits, while the world goes on. */
  pausedUntil = 0;
  /** Makes the next chance of an actor crash likelier. */
  crashWeight = 1;
  /** Those of its clock that have neither fired nor been cleared. */
  readonly timers = new Set<Task>();
  readonly clock: Clock = {
    now: () => {
      this.mayCrashActor('clock');
      return EPOCH_MS + Math.floor(this.world.scheduler.now) + this.world.skewMs;
    },
    monotonic: () => this.world.scheduler.now,
    setTimeout: (callback, ms) => {
      // As in Node, none is shorter than a millisecond.
      const timer = this.after(Math.max(1, ms), () => {
        this.timers.delete(timer);
        callback();
      });
      this.timers.add(timer);
      return timer;
    },
    defer: (callback) => void this.after(0, callback),
    clearTimeout: (timer) => {
      this.timers.delete(timer as Task);
      (timer as Task).run = null;
    },
  };

  constructor(
    readonly world: World,
    private readonly onDeath: (death: Death) => void,
  ) {}

  get isPaused(): boolean {
    return this.world.scheduler.now < this.pausedUntil;
  }

  after(ms: number, run: () => void): Task {
    const { scheduler } = this.world;
    const whenAwake = (): void => {
      if (this.isPaused) scheduler.at(this.pausedUntil, whenAwake);
      else if (this.alive && task.run) run();
    };
    const task = scheduler.after(ms, whenAwake);
    return task;
  }

  /** Never resolves if the process dies first. */
  wait(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** An actor reads the clock whenever it records, so this reaches each one in the middle of a step. */
  mayCrashActor(where: string): void {
    const weight = this.crashWeight;
    this.crashWeight = 1;
    if (this.world.strikes('actor crash', where, weight)) throw injected(`fault in the ${where}`);
  }

  /** Call it only straight after a `wait` or from a task, when none of the process's code is about to run. */
  end(death: Death): void {
    if (!this.alive) return;
    this.alive = false;
    this.onDeath(death);
  }
}
