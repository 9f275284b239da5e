import { connect, type Chain } from '@pawl/client';
import type { ActorDetail, ChainDetail, EventPage, Journey, Moment, Overview, Problem } from '@pawl/protocol';
import { searchOf, type Query } from '../route';
import { token } from './token';

const TIMEOUT_MS = 10_000;

export interface Answers {
  /** Null until the page has the token that it needs. */
  readonly overview: Overview | null;
  readonly actor: ActorDetail;
  readonly events: EventPage;
  readonly moment: Moment;
  readonly chain: ChainDetail;
  readonly journey: Journey | null;
}

export async function ask<Name extends keyof Answers>(name: Name, query: Query): Promise<Answers[Name]> {
  const bearer = token();
  const response = await fetch(`api/${name}${searchOf(query)}`, {
    headers: bearer === undefined ? {} : { authorization: `Bearer ${bearer}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer: unknown = await response.json();
  if (!response.ok) throw new Error((answer as Problem).detail);
  return answer as Answers[Name];
}

/** The client that users get as `pawl/client`. Whatever it returns from `batch`, `block` or `proof`, it has verified. */
export function clientOf(chain: string, verifierKey: string | null): Chain {
  return connect({
    url: location.origin,
    chain,
    verifierKey: verifierKey ?? undefined,
    token: token(),
    retryForMs: 0,
  });
}
