import type { Clock } from './clock';

/** Turns durable events into nudges for one actor. No caller waits for those, so answers go out first. */
export class Waker<Nudge> {
  private readonly due = new Set<Nudge>();
  private resting: unknown = null;

  constructor(
    private readonly nudges: Readonly<Record<string, Nudge>>,
    private readonly restMs: number,
    private readonly clock: Clock,
    private readonly send: (nudge: Nudge) => void,
  ) {}

  hear(eventType: string): void {
    const nudge = this.nudges[eventType];
    if (nudge === undefined) return;
    if (this.due.size === 0 && this.resting === null) (this.clock.defer ?? queueMicrotask)(() => this.wake());
    this.due.add(nudge);
  }

  stop(): void {
    this.due.clear();
    if (this.resting !== null) this.clock.clearTimeout(this.resting);
  }

  private wake(): void {
    const rests = this.restMs > 0 && this.due.size > 0;
    this.resting = rests ? this.clock.setTimeout(() => this.wake(), this.restMs) : null;
    for (const nudge of this.due) this.send(nudge);
    this.due.clear();
  }
}
