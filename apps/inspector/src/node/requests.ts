import { connect, type Chain } from '@pawl/client';
import { isErrorCode, PawlError } from '@pawl/protocol';
import type { AnswerTo, Problem, QueryTo, QuestionName } from '@pawl/protocol';
import { searchOf, type Query } from '../routing/views';
import { token } from './token';

const TIMEOUT_MS = 10_000;

/** Nothing answered, or something that is not a node. */
export class Unreachable extends Error {
  override readonly name = 'Unreachable';

  constructor(cause: unknown) {
    super('The node does not answer.', { cause });
  }
}

/** Fails with a `PawlError` if the node refuses. */
export async function ask<Name extends QuestionName>(
  name: Name,
  query: QueryTo<Name>,
  bearer = token(),
): Promise<AnswerTo<Name>> {
  const [response, answer] = await fetch(`api/${name}${searchOf(query as Query)}`, {
    headers: bearer === undefined ? {} : { authorization: `Bearer ${bearer}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
    .then(async (head) => [head, (await head.json()) as unknown] as const)
    .catch((cause: unknown) => Promise.reject(new Unreachable(cause)));
  if (response.ok) return answer as AnswerTo<Name>;
  const { code, detail = '' } = Object(answer) as Partial<Problem>;
  throw isErrorCode(code) ? new PawlError(code, detail) : new Unreachable(answer);
}

/** The client that users get as `pawl/client`. It verifies what it can against the key. */
export function clientOf(chain?: string, verifierKey?: string, bearer = token()): Chain {
  return connect({ url: location.origin, chain, verifierKey, token: bearer, retryForMs: 0 });
}
