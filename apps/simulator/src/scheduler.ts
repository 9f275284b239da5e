import { setImmediate as nextTurn } from 'node:timers/promises';

export interface Task {
  readonly at: number;
  /** Null once it is cancelled. */
  run: (() => void) | null;
}

/** Simulated time. It runs one task, lets every promise that follows from it settle, and jumps to the next. */
export class Scheduler {
  /** Milliseconds since the run began. It never jumps back; a node's wall clock does. */
  now = 0;
  /** The latest first, and among equals the newest first. */
  private readonly tasks: Task[] = [];
  private stopped = false;

  after(ms: number, run: () => void): Task {
    return this.at(this.now + ms, run);
  }

  at(at: number, run: () => void): Task {
    const task = { at, run };
    this.tasks.splice(this.tasks.findLastIndex(({ at }) => at > task.at) + 1, 0, task);
    return task;
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** Until it is stopped, or nothing is left to happen. */
  async run(): Promise<void> {
    for (await nextTurn(); !this.stopped;) {
      const task = this.tasks.pop();
      if (!task) return;
      if (!task.run) continue;
      this.now = task.at;
      task.run();
      await nextTurn();
    }
  }

  stop(): void {
    this.stopped = true;
  }
}
