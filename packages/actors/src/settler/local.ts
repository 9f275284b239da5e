import { FinalityScheduled, type SettledBlock } from './events';
import { headsIn } from './heads';
import { MAX_DEADLINES, type SettlerState } from './model';

/** Beyond this many, blocks share deadlines, and are final at most a thirtieth of the delay late. */
const EXACT_DEADLINES = MAX_DEADLINES / 2;
const SHARED_DEADLINES = 30;

/** Gives the safe block a deadline if it has none, or one too far off: the delay was cut, or the clock set back. */
export function scheduleFinality(
  state: SettlerState,
  now: number,
  afterMs: number,
): typeof FinalityScheduled.Type | null {
  const { safe, finalized } = headsIn(state);
  if (safe.number === finalized.number) return null;
  const earliest = now + afterMs;
  const latest = earliest + Math.ceil(afterMs / SHARED_DEADLINES);
  const last = state.deadlines.at(-1);
  if (last && last.deadline <= latest) {
    if (last.block.number === safe.number) return null;
    if (last.deadline >= earliest) return FinalityScheduled.make({ block: safe, deadline: last.deadline });
  }
  const deadline = state.deadlines.length < EXACT_DEADLINES ? earliest : latest;
  return FinalityScheduled.make({ block: safe, deadline });
}

export function newestDue({ deadlines }: SettlerState, now: number): SettledBlock | undefined {
  return deadlines.findLast(({ deadline }) => deadline <= now)?.block;
}
