// What an export proves, in the same words for whoever writes it and whoever checks it.
import { describeBound, isoTime, type Bounds, type ExportReport } from '@pawl/protocol';
import { notice } from '../output';
import { listWitnesses } from '../trust';

/** Two honest clocks may differ by this much. */
const CLOCK_SLACK_MS = 60_000;

export function describeContents({ origin, start, end }: ExportReport): string {
  if (start === end) return `no transactions of ${origin}`;
  if (start + 1 === end) return `1 transaction of ${origin}, index ${start}`;
  return `${end - start} transactions of ${origin}, indexes ${start} to ${end - 1}`;
}

export function describeProof(
  report: ExportReport,
  { from, to }: Bounds,
  witnesses: readonly string[] | undefined,
): string[] {
  const { firstTime, lastTime } = report;
  const asked = [from && `from ${describeBound(from)}`, to && `up to, and without, ${describeBound(to)}`];
  const rows = {
    signed: firstTime !== null && lastTime !== null && `from ${isoTime(firstTime)} to ${isoTime(lastTime)}`,
    complete: describeCompleteness(report),
    exactly: asked.filter(Boolean).join(' '),
    witnesses: witnesses && listWitnesses(witnesses),
  };
  return Object.entries(rows).flatMap(([label, text]) => (text ? `${label.padEnd(10)} ${text}` : []));
}

/** A chain's time never goes back, so after its clock was ahead, later transactions are filed under that time. */
export function warnOfFutureTimes({ completeBefore }: ExportReport): void {
  if (completeBefore > Date.now() + CLOCK_SLACK_MS)
    notice(
      `warning: the chain has signed ${isoTime(completeBefore)}, which is still to come, so its times may not be when things happened`,
    );
}

function describeCompleteness({ completeAfter, completeBefore }: ExportReport): string {
  const before = `before ${isoTime(completeBefore)}`;
  if (completeAfter === null) return `for all that was signed ${before}`;
  if (completeAfter + 1 >= completeBefore) return 'for no span of time, only for these indexes';
  return `for all that was signed after ${isoTime(completeAfter)} and ${before}`;
}
