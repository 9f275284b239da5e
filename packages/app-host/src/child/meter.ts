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
/**
 * A message to the node is Pawl's work, and whether a read needs one depends on the cache and not on the transaction.
 * So each is forgiven more time than it takes. A share of the CPU time still counts, so that endless reading ends.
 */
const MESSAGES = { forgivenMs: 0.5, leastCpuShare: 0.1 };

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
    const isAtRest = !sample.hasJob && sample.pulses !== last.pulses;
    const awaitsPulse = !sample.hasJob && this.spentMs < PULSE_MS;
    if (isNewCall || isAtRest) this.spentMs = 0;
    else this.spentMs += awaitsPulse ? sample.passedMs : charge(last, sample);

    const maxGrowthBytes = sample.hasJob ? sample.maxGrowthBytes : MAX_CALL_GROWTH_BYTES;
    if (sample.rss - this.rssBefore > maxGrowthBytes || sample.rss > this.maxRss()) return OUT_OF_MEMORY;
    if (sample.hasJob) return this.spentMs >= sample.limitMs ? timedOut(sample.limitMs) : null;
    return this.spentMs >= PULSE_MS + LATE_PULSE_MS ? LEFT_BEHIND : null;
  }
}

const LEFT_BEHIND: Death = {
  kind: 'died',
  code: 'timeout',
  reason: 'The app was busy outside any call, such as in a timer',
};

function charge(last: Sample, sample: Sample): number {
  const appCpuMs = sample.appCpuMs - last.appCpuMs;
  const forgivenMs = ((sample.messages - last.messages) >>> 0) * MESSAGES.forgivenMs;
  return Math.max(timeTaken(last, sample, appCpuMs) - forgivenMs, appCpuMs * MESSAGES.leastCpuShare);
}

/** Computing takes its CPU time, so that waiting for a core is free. Waiting for anything but the node takes real time. */
function timeTaken(last: Sample, sample: Sample, appCpuMs: number): number {
  const { passedMs, waitsForNode } = sample;
  const processCpuMs = Math.min(sample.processCpuMs - last.processCpuMs, passedMs);
  const activity = sample.activity();
  if (activity === 'computing' || (activity === 'waiting' && waitsForNode)) return appCpuMs;
  if (activity === 'delegating' || waitsForNode) return processCpuMs;
  return activity === 'waiting' ? passedMs : Math.max(processCpuMs, passedMs * UNKNOWN_WAIT_RATE);
}
