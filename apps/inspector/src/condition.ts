import type { ActorOverview } from '@pawl/protocol';
import { duration } from './format';

export type Tone = 'good' | 'warn' | 'bad' | 'quiet';

export interface Condition {
  readonly tone: Tone;
  /** Null while all is well. */
  readonly trouble: { readonly word: string; readonly detail: string } | null;
}

export function conditionOf({ health, error, stuckMs, state, restarts }: ActorOverview): Condition {
  if (health === 'stopped') return { tone: 'quiet', trouble: null };
  if (health !== 'running')
    return { tone: health === 'failed' ? 'bad' : 'warn', trouble: { word: health, detail: error ?? '' } };
  if (stuckMs !== null)
    return {
      tone: 'warn',
      trouble: { word: 'stuck', detail: `It has been in ${state} for ${duration(stuckMs)}` },
    };
  if (error === null) return { tone: 'good', trouble: null };
  return { tone: 'warn', trouble: { word: restarts > 0 ? 'troubled' : 'held', detail: error } };
}
