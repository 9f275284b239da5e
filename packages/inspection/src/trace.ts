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
  readonly crashed: boolean;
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
  private inHand: { readonly type: string; readonly offset: number; readonly time: number } | null = null;
  private serial = 0;

  /** `offset` is the journal's last. */
  onMessage(type: string, offset: number, time: number): void {
    this.noteCrash();
    this.received.add(type);
    this.inHand = { type, offset, time };
  }

  onTransitions(transitions: readonly AnyTransitionDefinition[]): void {
    for (const transition of transitions) {
      this.taken.add(transition);
      if (transition.target && this.entered.length < MAX_ENTERED) this.entered.push(...transition.target);
    }
  }

  onHandled(snapshot: AnyMachineSnapshot, offset: number): void {
    const { entered, inHand } = this;
    if (!inHand) return;
    const { type, time } = inHand;
    this.inHand = null;
    this.active = snapshot._nodes;
    if (entered.length > 0 || type === 'xstate.init') this.enteredAt = time;
    const last = this.steps.at(-1);
    if (entered.length === 0 && offset === inHand.offset && last?.type === type && isUneventful(last)) {
      last.repeats++;
      last.time = time;
      return;
    }
    this.entered = [];
    this.add({ type, time, entered, offsets: [inHand.offset, offset], crashed: false });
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
    this.noteCrash();
    return this.steps.toReversed().map(({ serial, time, type, repeats, crashed, entered, events }) => ({
      serial,
      time,
      message: messageName(type),
      repeats,
      crashed,
      entered: entered.map(({ key }) => key),
      events,
    }));
  }

  /** A step runs to its end without a pause, so one that is still in hand has thrown. */
  private noteCrash(): void {
    if (!this.inHand) return;
    const { type, offset, time } = this.inHand;
    this.inHand = null;
    this.add({ type, time, entered: [], offsets: [offset, offset], crashed: true });
  }

  private add(step: Omit<OpenStep, 'serial' | 'events' | 'repeats'>): void {
    this.steps.push({ ...step, serial: ++this.serial, events: [], repeats: 1 });
    if (this.steps.length > MAX_STEPS) this.steps.shift();
  }
}

function isUneventful({ entered, crashed, offsets: [after, last] }: OpenStep): boolean {
  return entered.length === 0 && !crashed && after === last;
}
