import { isCount, PawlError } from '@pawl/protocol';

export const DEFAULT_PAGE_LIMIT = 1000;
export const MAX_PAGE_LIMIT = 10_000;

export function requireCount(name: string, value: number): number {
  if (!isCount(value)) throw new PawlError('invalid', `${name} must be a whole number of at least 0`);
  return value;
}

/** A larger limit is no error: a page says where the next one starts. */
export function pageLimit(limit: number = DEFAULT_PAGE_LIMIT): number {
  if (!isCount(limit) || limit === 0)
    throw new PawlError('invalid', 'limit must be a whole number of at least 1');
  return Math.min(limit, MAX_PAGE_LIMIT);
}
