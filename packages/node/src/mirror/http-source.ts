import type { AnswerLimits, SourcePort } from '@pawl/actors';
import { ERROR_STATUS, PawlError, targetOf, type Problem } from '@pawl/protocol';
import { askStranger, type Answer } from '../ask-stranger';

const MAX_PROBLEM_BYTES = 16 * 1024;
const TOKEN_ADVICE = ' (a read token goes in PAWL_TOKEN for `pawl mirror`, or else in mirror.tokenEnv)';

export interface SourceTarget {
  readonly url: string;
  /** The chain's name there. */
  readonly chain: string;
  readonly token: string | null;
  /** Aborts when the node stops. */
  readonly signal: AbortSignal;
}

/** It follows no redirect, so a source cannot point the mirror, or its token, at another host. */
export function httpSource({ url, chain, token, signal }: SourceTarget): SourcePort {
  return {
    url,
    async get(name, values, { maxBytes, timeoutMs }: AnswerLimits) {
      const { path, query } = targetOf(name, values, chain);
      const given = Object.entries(query).flatMap(([key, value]) =>
        value === undefined ? [] : [[key, String(value)]],
      );
      const over = new AbortController();
      const stop = (): void => over.abort(new Error('the node is stopping'));
      const timer = setTimeout(
        () => over.abort(new Error(`it took over ${timeoutMs / 1000} s to answer`)),
        timeoutMs,
      );
      signal.addEventListener('abort', stop);
      try {
        signal.throwIfAborted();
        const response = await askStranger(`${url}${path}?${String(new URLSearchParams(given))}`, {
          method: 'GET',
          headers: token === null ? {} : { authorization: `Bearer ${token}` },
          signal: over.signal,
        });
        if (response.status === 200) return await response.readUpTo(maxBytes);
        const advice = response.status === ERROR_STATUS.unauthorized ? TOKEN_ADVICE : '';
        const refusal = `it answered ${response.status}${advice}${await detailOf(response)}`;
        throw response.status === ERROR_STATUS.not_yet
          ? new PawlError('not_yet', refusal)
          : new Error(refusal);
      } finally {
        clearTimeout(timer);
        signal.removeEventListener('abort', stop);
      }
    },
  };
}

async function detailOf(response: Answer): Promise<string> {
  try {
    const { detail } = JSON.parse((await response.readUpTo(MAX_PROBLEM_BYTES)).toString()) as Problem;
    return typeof detail === 'string' ? `: ${detail}` : '';
  } catch {
    return '';
  }
}
