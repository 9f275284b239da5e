import type { Step } from '@pawl/protocol';
import type { AnyMachineSnapshot, AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { messageName } from './chart';
import { Tally } from './tally';

export const MAX_STEPS = 64;
/** Of one step. */
const MAX_EVENTS = 8;
const MAX_ENTERED = 8;
export const STUCK_AFTER_MS = 10_000;

interface OpenStep {
  readonly serial: number;
  readonly type: string;
  readonly entered: readonly AnyStateNode[];
  readonly events: { offset: number; type: string }[];
  /** The step recorded the events above the first of these, up to the second. */
  readonly offsets: readonly [after: number, last: number];
  time: number;
  repeats: number;
}

/** What one actor has done of late. It keeps names and numbers, and never a message, context or port. */
export class Trace {
  readonly received = new Tally<string>();
  readonly taken = new Tally<AnyTransitionDefinition>();
  active: readonly AnyStateNode[] = [];
  private readonly steps: OpenStep[] = [];
  private entered: AnyStateNode[] = [];
  private enteredAt = 0;
  private offsetBefore = 0;
  private serial = 0;

  onMessage(type: string, offset: number): void {
    this.received.add(type);
    this.offsetBefore = offset;
  }

  onTransitions(transitions: readonly AnyTransitionDefinition[]): void {
    for (const transition of transitions) {
      this.taken.add(transition);
      if (transition.target && this.entered.length < MAX_ENTERED) this.entered.push(...transition.target);
    }
  }

  onHandled(type: string, snapshot: AnyMachineSnapshot, offset: number, time: number): void {
    const { entered, steps, offsetBefore } = this;
    this.offsetBefore = offset;
    this.active = snapshot._nodes;
    if (entered.length > 0 || type === 'xstate.init') this.enteredAt = time;
    const last = steps.at(-1);
    if (entered.length === 0 && offset === offsetBefore && last?.type === type && isUneventful(last)) {
      last.repeats++;
      last.time = time;
      return;
    }
    this.entered = [];
    const offsets = [offsetBefore, offset] as const;
    steps.push({ serial: ++this.serial, type, entered, events: [], offsets, time, repeats: 1 });
    if (steps.length > MAX_STEPS) steps.shift();
  }

  onDurable(offset: number, type: string): void {
    const step = this.steps.findLast(({ offsets: [after] }) => after < offset);
    if (step && offset <= step.offsets[1] && step.events.length < MAX_EVENTS)
      step.events.push({ offset, type });
  }

  /** A timer or a message may rightly take any time to come. The actor's own I/O may not. */
  stuckMs(now: number): number | null {
    const waitedMs = now - this.enteredAt;
    return waitedMs >= STUCK_AFTER_MS && this.active.some(({ invoke }) => invoke.length > 0)
      ? waitedMs
      : null;
  }

  /** Newest first. */
  recentSteps(): Step[] {
    return this.steps.toReversed().map(({ serial, time, type, repeats, entered, events }) => ({
      serial,
      time,
      message: messageName(type),
      repeats,
      entered: entered.map(({ key }) => key),
      events,
    }));
  }
}

function isUneventful({ entered, offsets: [after, last] }: OpenStep): boolean {
  return entered.length === 0 && after === last;
}
