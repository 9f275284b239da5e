import { PawlError } from '@pawl/protocol';
import type { QueryOutcome } from '../engine/query';

const MAX_QUOTED_CHARS = 64;

export function requireQuery(names: readonly string[], name: string): void {
  if (names.includes(name)) return;
  const known = names.length > 0 ? `; it has ${names.join(', ')}` : '';
  throw new PawlError(
    'not_found',
    `the app has no query ${JSON.stringify(name.slice(0, MAX_QUOTED_CHARS))}${known}`,
  );
}

/** The result as JSON. Throws what the caller is told. */
export function resultOf(outcome: QueryOutcome): string {
  if (outcome.kind === 'returned') return outcome.value;
  if (outcome.kind === 'reverted') throw new PawlError('rejected', outcome.reason);
  throw new PawlError(
    'unavailable',
    `the query cannot read the state: ${'detail' in outcome ? outcome.detail : ''}`,
  );
}
