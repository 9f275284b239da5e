// One call to another party's witness, and what its answer means. Nothing in an answer is trusted.
import { cosignatureBy, formatAddCheckpoint, parseCount, printable } from '@pawl/protocol';
import type { AddCheckpoint, PolicyWitness } from '@pawl/protocol';
import { rootMessage, type Clock } from '@pawl/runtime';
import { SIZE_TYPE, type WitnessAnswer } from '../witness/answer';

const TIMEOUT_MS = 10_000;
const MAX_QUOTED_CHARS = 120;

/**
 * Posts the body to a witness's `add-checkpoint`, whose whole URL this is. It follows no redirect, and rejects an answer
 * that is too large. The caller sets the deadline. The message of an error is shown in status, so it holds no secret.
 */
export type CallWitness = (url: string, body: string, signal: AbortSignal) => Promise<WitnessAnswer>;

export type Outcome =
  | { readonly kind: 'cosigned'; readonly line: string }
  /** The witness says that it last cosigned this size, and not the old size that it was given. */
  | { readonly kind: 'conflict'; readonly size: number }
  | {
      readonly kind: 'failed';
      readonly trouble: string;
      /** Left out if no answer came. */
      readonly status?: number;
      readonly retryAfterSeconds?: number;
    };

export interface Caller {
  readonly callWitness: CallWitness;
  readonly clock: Pick<Clock, 'setTimeout' | 'clearTimeout'>;
}

/** It never rejects, and ends within a time limit even if the port ignores its signal. */
export async function askWitness(
  { callWitness, clock }: Caller,
  witness: PolicyWitness,
  request: AddCheckpoint,
  signal?: AbortSignal,
): Promise<Outcome> {
  const call = new AbortController();
  const ended = new Promise<never>((_, reject) =>
    call.signal.addEventListener('abort', () => reject(call.signal.reason)),
  );
  const timer = clock.setTimeout(
    () => call.abort(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)),
    TIMEOUT_MS,
  );
  const giveUp = (): void => call.abort(new Error('the call was cancelled'));
  signal?.addEventListener('abort', giveUp);
  const url = `${witness.url?.replace(/\/+$/, '')}/add-checkpoint`;
  try {
    const answer = await Promise.race([ended, callWitness(url, formatAddCheckpoint(request), call.signal)]);
    return outcomeOf(answer, witness, request.note);
  } catch (error) {
    return { kind: 'failed', trouble: excerpt(rootMessage(error)) };
  } finally {
    clock.clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  }
}

function outcomeOf(answer: WitnessAnswer, { key }: PolicyWitness, note: string): Outcome {
  const { status, contentType, text, retryAfterSeconds } = answer;
  if (status === 200) {
    const line = cosignatureBy(note + text, key);
    if (line !== null) return { kind: 'cosigned', line };
    return {
      kind: 'failed',
      status,
      trouble: 'its answer has no valid cosignature by its key in the policy',
    };
  }
  const isSize = status === 409 && contentType.split(';')[0]?.trim().toLowerCase() === SIZE_TYPE;
  const size = isSize ? parseCount(text.trim()) : undefined;
  if (size !== undefined) return { kind: 'conflict', size };
  const said = excerpt(contentType.includes('problem+json') ? detailOf(text) : text);
  return {
    kind: 'failed',
    status,
    retryAfterSeconds,
    trouble: `it answered ${status}${said && `: ${said}`}`,
  };
}

/** A Pawl node's refusal, as when the URL lacks `/witness`. */
function detailOf(problem: string): string {
  return /"detail":"((?:[^"\\]|\\.)*)"/.exec(problem)?.[1] ?? problem;
}

function excerpt(text: string): string {
  const trimmed = text.trim();
  return printable(trimmed.length > MAX_QUOTED_CHARS ? `${trimmed.slice(0, MAX_QUOTED_CHARS)}…` : trimmed);
}
