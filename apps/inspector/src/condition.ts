import type { ActorOverview } from '@pawl/protocol';
import { duration } from './format';

export type Tone = 'good' | 'warn' | 'bad' | 'quiet';

const VERDICTS = {
  failed: 'has failed',
  restarting: 'crashed, and is restarting',
  stuck: 'is stuck',
  trouble: 'has trouble',
} as const;

export interface Condition {
  readonly tone: Tone;
  /** Null while all is well. */
  readonly trouble: { readonly word: string; readonly verdict: string; readonly detail: string } | null;
}

export function conditionOf({ health, error, stuckMs, state }: ActorOverview): Condition {
  if (health === 'stopped') return { tone: 'quiet', trouble: null };
  if (health !== 'running') return troubled(health, error ?? '');
  if (stuckMs !== null) return troubled('stuck', error ?? `It has been in ${state} for ${duration(stuckMs)}`);
  return error === null ? { tone: 'good', trouble: null } : troubled('trouble', error);
}

function troubled(word: keyof typeof VERDICTS, detail: string): Condition {
  return { tone: word === 'failed' ? 'bad' : 'warn', trouble: { word, verdict: VERDICTS[word], detail } };
}
