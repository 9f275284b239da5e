import { MAX_CALL_GROWTH_BYTES } from '../limits';
import { OUT_OF_MEMORY, timedOut, type Death } from '../messages';
import type { Reading } from './scoreboard';
import type { Activity, ThreadTimes } from './threads';

/** How often the app's thread shows that its event loop turns. */
export const PULSE_MS = 500;
/** How much later than that it may be, while it has no job. It is then held up by something that a call left behind. */
const LATE_PULSE_MS = 1500;
/** Where it is not known why a thread waits, real time counts at this rate, so that a hang still ends. */
const UNKNOWN_WAIT_RATE = 0.1;

export interface Sample extends Reading, ThreadTimes {
  /** Real time since the last sample. */
  readonly passedMs: number;
  readonly rss: number;
  /** Costs more than the rest, so it is asked only of a call that lasts. */
  activity(): Activity;
}

/** Charges each call into the app for its time and memory, from samples. The stretch between two jobs counts as a call. */
export class Meter {
  private spentMs = 0;
  private rssBefore: number;

  constructor(
    private last: Sample,
    private readonly maxRss: () => number,
  ) {
    this.rssBefore = last.rss;
  }

  /** Why the process must end, or null. */
  judge(sample: Sample): Death | null {
    const { last } = this;
    this.last = sample;
    const isNewCall = sample.steps !== last.steps;
    if (isNewCall) this.rssBefore = last.rss;
    if (isNewCall || (!sample.hasJob && sample.pulses !== last.pulses)) this.spentMs = 0;
    else this.spentMs += sample.hasJob || this.spentMs >= PULSE_MS ? charge(last, sample) : sample.passedMs;

    if (sample.rss - this.rssBefore > MAX_CALL_GROWTH_BYTES || sample.rss > this.maxRss())
      return OUT_OF_MEMORY;
    if (sample.hasJob) return this.spentMs >= sample.limitMs ? timedOut(sample.limitMs) : null;
    return this.spentMs >= PULSE_MS + LATE_PULSE_MS ? LEFT_BEHIND : null;
  }
}

const LEFT_BEHIND: Death = {
  kind: 'died',
  code: 'timeout',
  reason: 'The app was busy outside any call, such as in a timer',
};

/** Computing costs its CPU time, so that waiting for a core is free. Waiting for anything but the node costs real time. */
function charge(last: Sample, sample: Sample): number {
  const { passedMs, waitsForNode } = sample;
  const appCpuMs = sample.appCpuMs - last.appCpuMs;
  const processCpuMs = Math.min(sample.processCpuMs - last.processCpuMs, passedMs);
  const activity = sample.activity();
  if (activity === 'computing' || (activity === 'waiting' && waitsForNode)) return appCpuMs;
  if (activity === 'delegating' || waitsForNode) return processCpuMs;
  return activity === 'waiting' ? passedMs : Math.max(processCpuMs, passedMs * UNKNOWN_WAIT_RATE);
}
